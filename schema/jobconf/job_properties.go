package jobconf

// Job properties that several packages set or read.
const (
	// UserProperty is the user as whom a job runs.
	UserProperty = "user.name"
	// ApplicationPathProperty is the directory of the deployed coordinator, in a job that apply or backfill submitted.
	// It replaces Oozie's path property in the definitions that locate their files through that.
	ApplicationPathProperty = "howdah.application.path"
)
