import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** One NameNode and one DataNode of Hadoop 3. Creates the file args[0] once they take writes. */
public final class Hdfs {
  public static void main(String[] args) {
    try {
      start();
      new File(args[0]).createNewFile();
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private static void start() throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    Configuration conf = new HdfsConfiguration();
    if (!new File(conf.get("dfs.namenode.name.dir")).exists()) {
      NameNode.format(conf);
    }
    NameNode nameNode = NameNode.createNameNode(new String[0], conf);
    DataNode.createDataNode(new String[0], new HdfsConfiguration());
    while (nameNode.isInSafeMode()) {
      Thread.sleep(100);
    }
    FileSystem fs = FileSystem.get(conf);
    for (String open : new String[] {"/tmp", "/user"}) {
      FileSystem.mkdirs(fs, new Path(open), new FsPermission((short) 0777));
    }
  }
}
