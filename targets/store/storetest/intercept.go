package storetest

import (
	"context"
	"io"

	"github.com/howdah-hcl/howdah/targets/store"
)

// Call is one call of a store. Name is the destination of a Rename.
type Call struct{ Method, Name string }

// Intercept passes each call of s to around, which may execute it with proceed, return an error, or both.
func Intercept(s store.Store, around func(call Call, proceed func() error) error) store.Store {
	return intercepted{s, around}
}

type intercepted struct {
	store.Store
	around func(Call, func() error) error
}

func interceptWithResult[T any](i intercepted, call Call, proceed func() (T, error)) (value T, err error) {
	err = i.around(call, func() (err error) {
		value, err = proceed()
		return err
	})
	return value, err
}

func (i intercepted) Stat(ctx context.Context, name string) (store.Info, error) {
	return interceptWithResult(i, Call{"Stat", name}, func() (store.Info, error) { return i.Store.Stat(ctx, name) })
}

func (i intercepted) List(ctx context.Context, dir string) ([]store.Info, error) {
	return interceptWithResult(i, Call{"List", dir}, func() ([]store.Info, error) { return i.Store.List(ctx, dir) })
}

func (i intercepted) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return interceptWithResult(i, Call{"Open", name}, func() (io.ReadCloser, error) { return i.Store.Open(ctx, name) })
}

func (i intercepted) Create(ctx context.Context, name string, upload store.Upload) (store.Info, error) {
	return interceptWithResult(i, Call{"Create", name}, func() (store.Info, error) {
		return i.Store.Create(ctx, name, upload)
	})
}

func (i intercepted) MakeDir(ctx context.Context, dir string) error {
	return i.around(Call{"MakeDir", dir}, func() error { return i.Store.MakeDir(ctx, dir) })
}

func (i intercepted) Rename(ctx context.Context, from, to string) error {
	return i.around(Call{"Rename", to}, func() error { return i.Store.Rename(ctx, from, to) })
}

func (i intercepted) SetPrivate(ctx context.Context, name string, private bool) error {
	return i.around(Call{"SetPrivate", name}, func() error { return i.Store.SetPrivate(ctx, name, private) })
}

func (i intercepted) Remove(ctx context.Context, name string) error {
	return i.around(Call{"Remove", name}, func() error { return i.Store.Remove(ctx, name) })
}

func (i intercepted) RemoveAll(ctx context.Context, name string) error {
	return i.around(Call{"RemoveAll", name}, func() error { return i.Store.RemoveAll(ctx, name) })
}
