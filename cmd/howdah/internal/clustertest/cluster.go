//go:build cluster

package clustertest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"mime"
	"mime/quotedprintable"
	"net/http"
	"net/mail"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

// Timeout limits every wait. It allows for a machine that is busy with other tests.
const Timeout = 5 * time.Minute

// Cluster is one test's connection to the test cluster, with its own names and directory.
type Cluster struct {
	t testing.TB
	// NameNode is an hdfs:// URI.
	NameNode, ResourceManager, OozieURL, User string
	// OozieVersion is the server's, such as 5.2.1.
	OozieVersion string
	// Unique is a random identifier of the test, for job names and mail addresses.
	Unique string
	// Home is the test's own directory on HDFS, as an absolute path.
	Home  string
	HDFS  *hdfs.Client
	Oozie *oozie.Client
}

// Connect connects to the cluster. When the test ends, its unfinished jobs are killed
// (those with Unique in their name), and Home is deleted unless the test failed.
func Connect(t testing.TB) *Cluster {
	t.Helper()
	login, err := user.Current()
	RequireNoError(t, err)
	c := &Cluster{
		t:               t,
		NameNode:        storetest.RequireEnv(t, "HOWDAH_TEST_HDFS"),
		ResourceManager: storetest.RequireEnv(t, "HOWDAH_TEST_RESOURCE_MANAGER"),
		OozieURL:        storetest.RequireEnv(t, "OOZIE_URL"),
		OozieVersion:    cmp.Or(os.Getenv("HOWDAH_TEST_OOZIE_VERSION"), "5.2.1"),
		User:            login.Username,
		Unique:          "t" + strings.ToLower(rand.Text()[:8]),
	}
	c.Home = path.Join("/user", c.User, c.Unique)
	c.HDFS, err = hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{strings.TrimPrefix(c.NameNode, "hdfs://")},
		User: c.User})
	RequireNoError(t, err)
	c.Oozie, err = oozie.New(c.OozieURL, c.User, http.DefaultClient)
	RequireNoError(t, err)
	t.Cleanup(func() {
		c.killJobs()
		if !t.Failed() {
			RequireNoError(t, c.HDFS.RemoveAll(c.Home))
		}
		_ = c.HDFS.Close()
	})
	return c
}

func (c *Cluster) killJobs() {
	ctx := context.Background()
	kill := func(name, id string) {
		if strings.Contains(name, c.Unique) {
			// The job may have finished since it was listed.
			_ = c.Oozie.Kill(ctx, id)
		}
	}
	bundles, err := c.Oozie.ListBundles(ctx, oozie.Filter{Statuses: oozie.BundleJob.UnfinishedStatuses()})
	RequireNoError(c.t, err)
	for _, job := range bundles {
		kill(job.Name, job.ID)
	}
	coordinators,
		err := c.Oozie.ListCoordinators(ctx, oozie.Filter{Statuses: oozie.CoordinatorJob.UnfinishedStatuses()})
	RequireNoError(c.t, err)
	for _, job := range coordinators {
		kill(job.Name, job.ID)
	}
	workflows, err := c.Oozie.ListWorkflows(ctx, oozie.Filter{Statuses: oozie.WorkflowJob.UnfinishedStatuses()})
	RequireNoError(c.t, err)
	for _, job := range workflows {
		kill(job.Name, job.ID)
	}
}

// IsOozie4 reports whether the server is of Oozie 4.
func (c *Cluster) IsOozie4() bool { return strings.HasPrefix(c.OozieVersion, "4.") }

// LacksSharelib reports whether the server is an older one for which the sharelib name is not published.
func (c *Cluster) LacksSharelib(name string) bool {
	c.t.Helper()
	installed, err := c.Oozie.ListSharelibs(c.t.Context())
	RequireNoError(c.t, err)
	return !slices.Contains(installed, name) && !strings.HasPrefix(c.OozieVersion, "5.2.")
}

// RequireSharelib skips the test if LacksSharelib is true.
func (c *Cluster) RequireSharelib(name string) {
	c.t.Helper()
	if c.LacksSharelib(name) {
		c.t.Skipf("the launcher of the sharelib %s is not published for Oozie %s", name, c.OozieVersion)
	}
}

// RequireNoError ends the test on an error.
func RequireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Path returns name as an absolute path; a relative name is resolved against Home.
func (c *Cluster) Path(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(c.Home, name)
}

// URI is Path prefixed with the name node.
func (c *Cluster) URI(name string) string { return c.NameNode + c.Path(name) }

// WriteHDFSFile creates or replaces a file on HDFS, with its directory.
func (c *Cluster) WriteHDFSFile(name, content string) {
	c.t.Helper()
	name = c.Path(name)
	RequireNoError(c.t, c.HDFS.MkdirAll(path.Dir(name), 0o755))
	RequireNoError(c.t, c.HDFS.RemoveAll(name))
	// The NameNode reserves one block of this size for each write that a killed apply has left open.
	const blockSize = 1 << 20
	file, err := c.HDFS.CreateFile(name, 1, blockSize, 0o644)
	RequireNoError(c.t, err)
	// Unlike an empty Write, Copy leaves no block that never completes.
	_, err = io.Copy(file, strings.NewReader(content))
	RequireNoError(c.t, err)
	c.WaitUntil("closing "+name, func() bool {
		err = file.Close()
		return !hdfs.IsErrReplicating(err)
	})
	RequireNoError(c.t, err)
}

// ReadHDFSFile returns a file on HDFS.
func (c *Cluster) ReadHDFSFile(name string) string {
	c.t.Helper()
	data, err := c.HDFS.ReadFile(c.Path(name))
	RequireNoError(c.t, err)
	return string(data)
}

// Exists reports whether HDFS has a file or directory.
func (c *Cluster) Exists(name string) bool {
	c.t.Helper()
	_, err := c.HDFS.Stat(c.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	RequireNoError(c.t, err)
	return true
}

// ListHDFSDir returns the sorted names in a directory on HDFS; none if it is missing.
func (c *Cluster) ListHDFSDir(dir string) []string {
	c.t.Helper()
	entries, err := c.HDFS.ReadDir(c.Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	RequireNoError(c.t, err)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// ReadOutputParts returns the concatenated data files of an output directory.
func (c *Cluster) ReadOutputParts(dir string) string {
	c.t.Helper()
	var all strings.Builder
	for _, name := range c.ListHDFSDir(dir) {
		if name[0] != '_' && name[0] != '.' {
			all.WriteString(c.ReadHDFSFile(path.Join(dir, name)))
		}
	}
	return all.String()
}

// WaitUntil waits until done reports true. The polling interval grows with the elapsed time, since polls compete with
// jobs for the server's CPU time.
func (c *Cluster) WaitUntil(description string, done func() bool) {
	c.t.Helper()
	for startTime := time.Now(); !done(); {
		elapsed := time.Since(startTime)
		if elapsed > Timeout {
			c.t.Fatalf("timed out after %s waiting for %s", Timeout, description)
		}
		time.Sleep(min(250*time.Millisecond+elapsed/10, 3*time.Second))
	}
}

// GetWorkflow returns the current state of a workflow job.
func (c *Cluster) GetWorkflow(id string) *oozie.Workflow {
	c.t.Helper()
	job, err := c.Oozie.GetWorkflow(c.t.Context(), id)
	RequireNoError(c.t, err)
	return job
}

// WaitForWorkflow returns a workflow job once it has finished or is suspended.
func (c *Cluster) WaitForWorkflow(id string) (job *oozie.Workflow) {
	c.t.Helper()
	c.WaitUntil("the end of "+id, func() bool {
		job = c.GetWorkflow(id)
		return job.Status.IsFinished() || job.Status.IsSuspended()
	})
	return job
}

// Mail is a decoded message that the cluster's SMTP server received.
type Mail struct {
	Header        mail.Header
	Subject, Body string
}

// Mailbox returns a mail address that is unique to the test.
func (c *Cluster) Mailbox(name string) string { return name + "-" + c.Unique + "@example.org" }

// ListMails returns the messages received so far for address, in unspecified order. Line endings are \n.
func (c *Cluster) ListMails(address string) []Mail {
	c.t.Helper()
	files, err := filepath.Glob(filepath.Join(storetest.RequireEnv(c.t, "HOWDAH_TEST_MAIL"), address, "*.eml"))
	RequireNoError(c.t, err)
	var mails []Mail
	for _, file := range files {
		raw, err := os.ReadFile(file)
		RequireNoError(c.t, err)
		message, err := mail.ReadMessage(strings.NewReader(string(raw)))
		RequireNoError(c.t, err)
		subject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
		RequireNoError(c.t, err)
		switch message.Header.Get("Content-Transfer-Encoding") {
		case "quoted-printable":
			message.Body = quotedprintable.NewReader(message.Body)
		case "base64":
			message.Body = base64.NewDecoder(base64.StdEncoding, message.Body)
		}
		body, err := io.ReadAll(message.Body)
		RequireNoError(c.t, err)
		text := strings.TrimSuffix(strings.ReplaceAll(string(body), "\r\n", "\n"), "\n")
		mails = append(mails, Mail{Header: message.Header, Subject: subject, Body: text})
	}
	return mails
}
