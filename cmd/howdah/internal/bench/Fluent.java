import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.oozie.fluentjob.api.action.*;
import org.apache.oozie.fluentjob.api.serialization.WorkflowMarshaller;
import org.apache.oozie.fluentjob.api.workflow.GlobalBuilder;
import org.apache.oozie.fluentjob.api.workflow.WorkflowBuilder;

/** Builds the graphs in the file args[0] with Oozie's Fluent Job API, on all cores, into the directory args[1]. */
public final class Fluent {
  public static void main(String[] args) throws Exception {
    List<String> lines = Files.readAllLines(Paths.get(args[0]));
    // The API sets up its mapper on first use, which is not thread-safe.
    build(lines.get(0).split(" "), args[1]);
    lines.subList(1, lines.size()).parallelStream().forEach(line -> build(line.split(" "), args[1]));
  }

  private static void build(String[] fields, String out) {
    String name = fields[0], table = fields[1];
    ErrorHandler page = ErrorHandler.buildAsErrorHandler(EmailActionBuilder.create().withName("page")
        .withRecipient(fields[2] + "@example.org").withSubject(name + " failed").withBody("See ${wf:id()}"));
    Map<String, Node> nodes = new HashMap<>();
    Node last = null;
    for (int i = 3; i < fields.length; i++) {
      String[] step = fields[i].split(",");
      last = step(step, table, page, nodes);
      nodes.put(step[1], last);
    }
    WorkflowBuilder workflow = new WorkflowBuilder().withName(name).withDagContainingNode(last).withParameter("day", null)
        .withGlobal(GlobalBuilder.create().withResourceManager("${resourceManager}").withNameNode("${nameNode}")
            .withConfigProperty("mapreduce.job.queuename", "etl").build());
    try {
      Path dir = Files.createDirectories(Paths.get(out, name));
      Files.write(dir.resolve("workflow.xml"), WorkflowMarshaller.marshal(workflow.build()).getBytes(StandardCharsets.UTF_8));
    } catch (Exception failure) {
      throw new IllegalStateException(name, failure);
    }
  }

  private static Node step(String[] step, String table, ErrorHandler page, Map<String, Node> nodes) {
    String day = "/data/warehouse/" + table + "/${day}";
    switch (step[0]) {
      case "shell":
        ShellActionBuilder shell = ShellActionBuilder.create().withName(step[1]).withErrorHandler(page).withExecutable("extract")
            .withArgument("--table").withArgument(table).withArgument("--day").withArgument("${day}");
        parents(step, nodes, shell::withParent);
        return shell.build();
      case "hive2":
        Hive2ActionBuilder hive = Hive2ActionBuilder.create().withName(step[1]).withErrorHandler(page)
            .withJdbcUrl("jdbc:hive2://hive.example.org:10000/default").withQuery("ALTER TABLE " + table + " ADD PARTITION (day = '${day}')");
        parents(step, nodes, hive::withParent);
        return hive.build();
      case "java":
        JavaActionBuilder java = JavaActionBuilder.create().withName(step[1]).withErrorHandler(page).withMainClass("org.example.Compact")
            .withArg(day).withArg(step[1]).withPrepare(new PrepareBuilder().withDelete("${nameNode}" + day + "/" + step[1]).build());
        parents(step, nodes, java::withParent);
        return java.build();
      case "spark":
        SparkActionBuilder spark = SparkActionBuilder.create().withName(step[1]).withErrorHandler(page).withMaster("yarn")
            .withActionName(step[1]).withActionClass("org.example.Aggregate").withJar("hdfs://nameservice1/apps/lib/etl.jar")
            .withSparkOpts("--queue etl --conf spark.executor.memory=4g").withArg(table).withArg("${day}");
        parents(step, nodes, spark::withParent);
        return spark.build();
      default:
        FSActionBuilder fs = FSActionBuilder.create().withName(step[1]).withErrorHandler(page)
            .withTouchz(new Touchz("${nameNode}" + day + "/_" + step[1]));
        parents(step, nodes, fs::withParent);
        return fs.build();
    }
  }

  private static void parents(String[] step, Map<String, Node> nodes, java.util.function.Consumer<Node> add) {
    for (int i = 2; i < step.length; i++) {
      add.accept(nodes.get(step[i]));
    }
  }
}
