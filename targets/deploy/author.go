package deploy

import (
	"cmp"
	"os"
	"os/user"
)

// identifyAuthor returns login@host, with the user who started the job if a CI system reports one.
func identifyAuthor() string {
	login := "unknown"
	if current, err := user.Current(); err == nil {
		login = current.Username
	}
	host, _ := os.Hostname()
	who := login + "@" + host
	if actor := cmp.Or(os.Getenv("GITHUB_ACTOR"), os.Getenv("GITLAB_USER_LOGIN"),
		os.Getenv("BUILD_USER_ID")); actor != "" {
		return actor + " (" + who + ")"
	}
	return who
}
