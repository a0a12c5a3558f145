package deploy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store"
)

// The lock is a directory that contains one file, named by the lock's id. It is
// created under another name and then renamed, so it never exists without its
// holder's name, and removing a lock by its id can never remove a later one.

// Lock describes the holder of a root's lock.
type Lock struct {
	cluster.Version
	ID        string    `json:"id"`
	Author    string    `json:"who"`
	Process   int       `json:"process"`
	Operation string    `json:"operation"`
	Since     time.Time `json:"since"`
}

func (l *Lock) String() string {
	return fmt.Sprintf("%s (%s, process %d) since %s",
		l.Author, l.Operation, l.Process, l.Since.UTC().Format(time.RFC3339))
}

// LockedError means that another process holds the lock.
type LockedError struct{ Lock *Lock }

func (e *LockedError) Error() string {
	return fmt.Sprintf("the target is locked by %s; wait for it with --lock-timeout, or, if that process has ended, "+
		"run `howdah unlock %s`", e.Lock, e.Lock.ID)
}

// ErrLockLost means that the lock was removed while this process held it.
var ErrLockLost = errors.New("this command stopped because its lock was removed")

type heldLock struct {
	store store.Store
	id    string
}

func (h *heldLock) file() string { return lockDir + "/" + h.id }

func (h *heldLock) check(ctx context.Context) error {
	_, err := h.store.Stat(ctx, h.file())
	if errors.Is(err, fs.ErrNotExist) {
		return ErrLockLost
	}
	return err
}

// WithLock runs do as the root's only writer. The Deployer that do receives checks the
// lock again before each rename and removal, and does not lock a second time.
func (s *Deployer) WithLock(ctx context.Context, operation string, do func(locked *Deployer) error) (err error) {
	if s.held != nil {
		return do(s)
	}
	held, err := s.acquireLock(ctx, operation)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, held.release(ctx)) }()
	// This also fences a holder whose lock was broken, by deleting the files that it would rename.
	if err := s.Store.RemoveAll(ctx, store.StagingDir); err != nil {
		return err
	}
	locked := *s
	locked.held, locked.Store = held, fencedStore{s.Store, held}
	return do(&locked)
}

func (s *Deployer) acquireLock(ctx context.Context, operation string) (*heldLock, error) {
	held := &heldLock{s.Store, strings.ToLower(rand.Text()[:12])}
	poller := cluster.Poller{
		InitialInterval: 50 * time.Millisecond, Multiplier: 2, MaxInterval: 3 * time.Second, RandomizationFactor: 0.5,
		Timeout: s.LockTimeout,
	}
	var holder *Lock
	reportedID := ""
	err := poller.WaitUntil(ctx, func() (acquired bool, err error) {
		if holder != nil && holder.ID != reportedID {
			reportedID = holder.ID
			s.reportStatus("Waiting for the lock held by %s", holder)
		}
		acquired, holder, err = s.tryLock(ctx, held, operation)
		return acquired, err
	})
	switch {
	case err == nil:
		return held, nil
	case !errors.Is(err, cluster.ErrPollTimeout):
		return nil, fmt.Errorf("cannot lock the target: %w", err)
	case holder == nil:
		return nil, errClaimLost
	default:
		return nil, &LockedError{holder}
	}
}

// tryLock acquires the lock if it is free, and otherwise returns its holder. The holder is nil if other
// processes repeatedly acquired the lock first and released it again.
func (s *Deployer) tryLock(ctx context.Context, held *heldLock, operation string) (acquired bool, _ *Lock, _ error) {
	const maxAttempts = 6
	for range maxAttempts {
		if holder, err := s.GetLockHolder(ctx); holder != nil || err != nil {
			return false, holder, err
		}
		err := held.claim(ctx, Lock{currentVersion, held.id, s.Author, os.Getpid(), operation, s.now()})
		if !errors.Is(err, errClaimLost) {
			return err == nil, nil, err
		}
	}
	return false, nil, nil
}

var errClaimLost = errors.New("cannot lock the target: other processes keep acquiring the lock first")

func (h *heldLock) claim(ctx context.Context, lock Lock) error {
	data, err := cluster.EncodeDocument(lock)
	if err != nil {
		return err
	}
	claim := release.StateDir + "/" + claimPrefix + h.id
	if err := h.store.MakeDir(ctx, claim); err != nil {
		return err
	}
	_, err = h.store.Create(ctx, claim+"/"+h.id, store.BytesUpload(data, false))
	if err == nil {
		// Some file systems do not rename onto the empty directory that a crash may have left.
		err = h.store.Remove(ctx, lockDir)
	}
	if err == nil {
		err = h.store.Rename(context.WithoutCancel(ctx), claim, lockDir)
	}
	if err == nil {
		err = h.check(ctx)
	}
	if err == nil {
		return nil
	}
	// The rename may have happened in spite of its error.
	cleanup, cancel := newCleanupContext(ctx)
	defer cancel()
	_ = h.store.RemoveAll(cleanup, claim)
	_ = h.store.Remove(cleanup, h.file())
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrLockLost) {
		return errClaimLost
	}
	return err
}

// newCleanupContext returns a context with a short timeout that an interrupt does not cancel.
func newCleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
}

func (h *heldLock) release(ctx context.Context) error {
	ctx, cancel := newCleanupContext(ctx)
	defer cancel()
	// If this fails, the next holder clears the directory.
	_ = fencedStore{h.store, h}.RemoveAll(ctx, store.StagingDir)
	if err := h.remove(ctx); err != nil {
		return fmt.Errorf("cannot release the lock; run `howdah unlock %s` after fixing this error: %w", h.id, err)
	}
	return nil
}

func (h *heldLock) remove(ctx context.Context) error {
	if err := h.store.Remove(ctx, h.file()); err != nil {
		return err
	}
	// An empty directory is not a lock, and a non-empty one belongs to the next holder.
	_ = h.store.Remove(ctx, lockDir)
	return nil
}

// GetLockHolder returns the root's lock, or nil.
func (s *Deployer) GetLockHolder(ctx context.Context) (*Lock, error) {
	entries, err := s.Store.List(ctx, lockDir)
	if err != nil || len(entries) == 0 {
		return nil, store.IgnoreMissing(err)
	}
	lock := &Lock{Author: "an unknown user"}
	if err := readDocument(ctx, s.Store, lockDir+"/"+entries[0].Name, lock); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	// An unreadable lock is still in effect, and can be removed by its id.
	lock.ID = entries[0].Name
	return lock, ctx.Err()
}

// Unlock removes the lock with the given id, or any lock if id is empty. It
// returns the lock that it removed, or nil if the root was not locked.
func (s *Deployer) Unlock(ctx context.Context, id string) (*Lock, error) {
	holder, err := s.GetLockHolder(ctx)
	if err != nil || holder == nil {
		return nil, err
	}
	if id != "" && id != holder.ID {
		return nil, fmt.Errorf("the lock's id is %s, not %s; it is held by %s", holder.ID, id, holder)
	}
	return holder, (&heldLock{s.Store, holder.ID}).remove(ctx)
}

// fencedStore checks the lock before each call with a visible effect. Such a call is
// never cancelled: it could then take effect after the lock is released.
type fencedStore struct {
	store.Store
	lock *heldLock
}

func (goal fencedStore) callUnderLock(ctx context.Context, call func(context.Context) error) error {
	if err := goal.lock.check(ctx); err != nil {
		return err
	}
	return call(context.WithoutCancel(ctx))
}

func (goal fencedStore) Rename(ctx context.Context, from, to string) error {
	return goal.callUnderLock(ctx, func(ctx context.Context) error { return goal.Store.Rename(ctx, from, to) })
}

func (goal fencedStore) SetPrivate(ctx context.Context, name string, private bool) error {
	return goal.callUnderLock(ctx, func(ctx context.Context) error { return goal.Store.SetPrivate(ctx, name, private) })
}

func (goal fencedStore) Remove(ctx context.Context, name string) error {
	return goal.callUnderLock(ctx, func(ctx context.Context) error { return goal.Store.Remove(ctx, name) })
}

func (goal fencedStore) RemoveAll(ctx context.Context, name string) error {
	return goal.callUnderLock(ctx, func(ctx context.Context) error { return goal.Store.RemoveAll(ctx, name) })
}
