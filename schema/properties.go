package schema

import (
	"strings"
	"sync"
)

// The job properties that Howdah itself sets.
const (
	NameNodeProperty        = "nameNode"
	ResourceManagerProperty = "resourceManager"
	QueueProperty           = "queueName"
	SystemLibPathProperty   = "oozie.use.system.libpath"
)

// BannedInActions returns the configuration keys for which a version of Oozie fails an action with JA010.
func BannedInActions(version Version) []string {
	banned := []string{
		"user.name", "mapreduce.job.user.name", "fs.default.name", "fs.defaultFS", "yarn.resourcemanager.address",
	}
	if version < Oozie51 {
		banned = append(banned, "mapred.job.tracker", "mapreduce.jobtracker.address")
	}
	return banned
}

// WellKnownProperties lists commonly set properties of Hadoop and Oozie, for detecting misspellings.
var WellKnownProperties = sync.OnceValue(func() []string {
	var names []string
	for prefix, suffixes := range wellKnownSuffixes {
		for suffix := range strings.FieldsSeq(suffixes) {
			names = append(names, prefix+suffix)
		}
	}
	return names
})

var wellKnownSuffixes = map[string]string{
	"mapreduce.job.": `queuename name reduces maps priority tags jar classloader user.classpath.first
		ubertask.enable map.class reduce.class combine.class partitioner.class inputformat.class outputformat.class
		output.key.class output.value.class output.key.comparator.class output.group.comparator.class
		reduce.slowstart.completedmaps acl-view-job acl-modify-job hdfs-servers cache.files cache.archives
		counters.max counters.limit complete.cancel.delegation.tokens credentials.binary running.map.limit
		running.reduce.limit jvm.numtasks`,
	"mapreduce.map.": `memory.mb cpu.vcores java.opts env speculative maxattempts log.level output.compress
		output.compress.codec output.key.class output.value.class sort.spill.percent failures.maxpercent`,
	"mapreduce.reduce.": `memory.mb cpu.vcores java.opts env speculative maxattempts log.level
		shuffle.parallelcopies shuffle.input.buffer.percent failures.maxpercent`,
	"mapreduce.": `framework.name task.timeout task.io.sort.mb task.io.sort.factor task.classpath.user.precedence
		fileoutputcommitter.marksuccessfuljobs fileoutputcommitter.algorithm.version am.max-attempts`,
	"mapreduce.input.": `fileinputformat.inputdir fileinputformat.split.minsize fileinputformat.split.maxsize
		fileinputformat.input.dir.recursive lineinputformat.linespermap`,
	"mapreduce.output.": `fileoutputformat.outputdir fileoutputformat.compress fileoutputformat.compress.codec
		fileoutputformat.compress.type textoutputformat.separator`,
	"mapred.": `job.queue.name job.name job.priority map.tasks reduce.tasks mapper.class reducer.class
		combiner.class partitioner.class mapper.new-api reducer.new-api input.dir output.dir input.format.class
		output.format.class output.key.class output.value.class mapoutput.key.class mapoutput.value.class
		child.java.opts child.env map.child.java.opts reduce.child.java.opts task.timeout compress.map.output
		output.compress output.compression.codec output.compression.type min.split.size max.split.size
		create.symlink cache.files cache.archives job.map.memory.mb job.reduce.memory.mb map.max.attempts
		reduce.max.attempts fairscheduler.pool`,
	"yarn.app.mapreduce.am.": "resource.mb resource.cpu-vcores command-opts env staging-dir",
	"dfs.":                   "replication blocksize block.size",
	"fs.":                    "permissions.umask-mode trash.interval s3a.access.key s3a.secret.key s3a.endpoint",
	"hadoop.":                "tmp.dir security.credential.provider.path",
	"io.":                    "compression.codecs serializations sort.mb sort.factor file.buffer.size",
	"tez.":                   "queue.name am.resource.memory.mb task.resource.memory.mb lib.uris",
	"hive.": `execution.engine exec.parallel exec.dynamic.partition exec.dynamic.partition.mode exec.compress.output
		exec.compress.intermediate exec.scratchdir exec.max.dynamic.partitions metastore.uris
		metastore.warehouse.dir metastore.sasl.enabled auto.convert.join tez.container.size`,
	"oozie.": `libpath use.system.libpath job.acl credentials.skip hive.defaults hive.log.level pig.log.level
		sqoop.log.level mapreduce.uber.jar action.max.output.data action.external.stats.write
		action.rootlogger.log.level action.sqoop.shellsplitter wf.validate.ForkJoin wf.rerun.failnodes
		wf.rerun.skip.nodes wf.subworkflow.classpath.inheritance wf.external.id wf.workflow.notification.url
		wf.action.notification.url coord.action.notification.url suspend.on.nodes`,
	SharelibPropertyPrefix: "pig hive hive2 sqoop spark spark3 java shell distcp git map-reduce",
	"oozie.launcher.":      `queue memory.mb vcores javaopts env sharelib view.acl modify.acl priority max.attempts`,
}
