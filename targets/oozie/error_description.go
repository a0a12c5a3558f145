package oozie

import (
	"regexp"
	"strconv"
)

var nestedCodePattern = regexp.MustCompile(`\bE\d{4}\b`)

// Description returns the explanation of a code and its remedy, or "" if the code is unknown. The server nests
// some errors in others, so the innermost known code in message takes precedence.
func (c Code) Description(message string) string {
	if _, err := strconv.Atoi(string(c)); err == nil {
		return "The program exited with a non-zero status. For a shell action, Oozie always reports 1."
	}
	description := descriptions[c]
	for _, inner := range nestedCodePattern.FindAllString(message, -1) {
		if known, ok := descriptions[Code(inner)]; ok {
			description = known
		}
	}
	return description
}

const (
	notDeployed = "Oozie cannot read the application. Run `howdah apply`, and check that this user may read the " +
		"root."
	notAuthorized   = "Only the job's owner, an administrator or a user in its oozie.job.acl may change it."
	invalidForkJoin = "The workflow's forks and joins violate Oozie's nesting rules."
	invalidEL       = "An expression could not be evaluated; usually it references an undefined job property."
	missingSharelib = "A sharelib that the action needs is not installed. `howdah doctor` lists the installed ones."
)

var descriptions = map[Code]string{
	"E0002": "The server is in safe mode, and rejects changes until an administrator disables it.",
	"E0307": "The server encountered an unexpected error. If it names a missing file, run `howdah apply` first.",
	"E0401": "The submission lacks a required property.",
	"E0404": "A rerun takes either the nodes to skip or the failed nodes, not both. Oozie 4 keeps the choice of a job's " +
		"first rerun, so repeat that rerun's command, or start a new job.",
	"E0420": "The server does not support this filter or status.",
	"E0501": "Oozie could not impersonate this user on HDFS. Check the name node's address, and Hadoop's proxy-user " +
		"settings for Oozie.",
	"E0503": "This operation requires an Oozie administrator.",
	"E0504": notDeployed,
	"E0505": notDeployed,
	"E0506": notDeployed,
	"E0507": notDeployed,
	"E0508": notAuthorized,
	"E0509": notAuthorized,
	"E0603": "The server's database failed the operation; a value may be too long for its column.",
	"E0604": "The server has no such job. By default it purges workflows 30 days after they end, and coordinators " +
		"and bundles after 7.",
	"E0605": "The job has no such action.",
	"E0606": "Another command holds the job's lock. Try again.",
	"E0700": "The definition is not well-formed XML.",
	"E0701": "The definition does not match this server's schemas. `howdah doctor` checks oozie_version against the " +
		"server.",
	"E0707": "The workflow has a cycle.",
	"E0708": "A node has a transition to a node that does not exist.",
	"E0710": notDeployed,
	"E0723": "The server has no executor for this type of action.",
	"E0724": "A node's name is too long for this server. `howdah doctor` checks oozie_version against the server.",
	"E0729": "The workflow reached a kill node.",
	"E0730": invalidForkJoin,
	"E0733": invalidForkJoin,
	"E0736": "workflow.xml is larger than this server allows. Split it into sub-workflows.",
	"E0737": invalidForkJoin,
	"E0738": "A required param has no value.",
	"E0742": invalidForkJoin,
	"E0743": invalidForkJoin,
	"E0744": invalidForkJoin,
	"E0755": "This server reruns a child workflow only through its parent.",
	"E0756": "The kill node's message could not be evaluated.",
	"E0757": invalidForkJoin,
	"E0758": invalidForkJoin,
	"E0805": "Only a job that has ended can be rerun.",
	"E0806": "A node to be skipped did not finish in the last run.",
	"E0807": "A node to be skipped did not run in the last run.",
	"E0808": "Oozie reserves this property name.",
	"E0900": "The server does not allow this resource manager. Check the target's resource_manager.",
	"E0901": "The server does not allow this name node. Check the target's root and name_node.",
	"E0902": "The server could not access the file system of a path.",
	"E0904": "The server does not allow this file system; see " +
		"oozie.service.HadoopAccessorService.supported.filesystems.",
	"E1001": notDeployed,
	"E1002": notDeployed,
	"E1003": "The server rejects the coordinator for the reason in its message. For user.name, the job belongs to " +
		"another user; for a time, zone or frequency, `howdah doctor` checks the target's server block.",
	"E1004": invalidEL,
	"E1015": "The coordinator does not accept this change in its current state.",
	"E1016": "A killed coordinator cannot be changed.",
	"E1018": "Only a coordinator's runs that have ended can be rerun.",
	"E1022": "A run at or after the new end or pause time has already started.",
	"E1023": "An update cannot change a coordinator's name, frequency, start, end or time zone.",
	"E1111": "The remote command exited with a non-zero status.",
	"E1301": notDeployed,
	"E1304": "Two coordinators of the bundle have the same name.",
	"E1318": "The bundle has no enabled coordinator.",
	"E1320": "The change failed for some of the bundle's coordinators, and may have been applied to others.",
	"E1400": "This user may not impersonate another user.",

	"EL_ERROR": invalidEL,
	"EJ001":    missingSharelib,
	"JA001":    "A host name could not be resolved. Correct the cause, then `howdah job resume`.",
	"JA002":    "HDFS or YARN denied access. Correct the cause, then `howdah job resume`.",
	"JA003":    "A disk is full.",
	"JA004":    "An HDFS quota is exceeded. Free some space, then `howdah job resume`.",
	"JA005":    "HDFS is in safe mode. When it has left safe mode, `howdah job resume`.",
	"JA006":    "The name node or resource manager refused the connection. Check the target's addresses.",
	"JA007":    "The action is not well-formed XML once its expressions are evaluated.",
	"JA008":    "A file that the action needs is missing from HDFS.",
	"JA009":    "Oozie encountered an I/O error in HDFS or YARN.",
	"JA010":    "The action sets a property that Oozie does not allow there.",
	"JA017":    "Oozie cannot find the launcher or its job in YARN.",
	"JA018":    "The action's program threw an exception, or one of its classes was not found.",
	"JA019":    "The launcher failed or was killed. Its logs or YARN's diagnostics have the cause.",
	"JA020": "The server has no class for this type of credential; see " +
		"oozie.credentials.credentialclasses.",
	"JA021":                  "The action names a credential that the workflow does not declare.",
	"MR003":                  "The server does not allow uber jars.",
	"FS001":                  "A path has no file system, and the action no name node.",
	"FS006":                  "The source of a move does not exist.",
	"FS007":                  "A move cannot cross file systems.",
	"FS008":                  "HDFS rejected the move: the destination exists, or its parent does not.",
	"FS009":                  "No file matches the path.",
	"FS010":                  "The permissions are neither three octal digits nor of the form -rwxr-x---.",
	"FS011":                  "A path must be absolute.",
	"FS012":                  "To move several files, the destination must be a directory that exists.",
	"FS013":                  "The pattern matches more files than the server allows.",
	"EM001":                  "The mail has no recipient.",
	"EM004":                  "A mail address is malformed.",
	"EM007":                  "The server could not send the mail; see its oozie.email.smtp settings.",
	"EM008":                  "An attachment could not be read. It must be a file on HDFS.",
	"AUTH_FAILED":            "The Oozie host cannot log in to that host with its SSH key.",
	"COULD_NOT_CONNECT":      "The Oozie host cannot connect to that host by SSH.",
	"COULD_NOT_RESOLVE_HOST": "The Oozie host cannot resolve that host's name.",
	"SUBWF001":               "Sub-workflows are nested deeper than the server allows.",
}
