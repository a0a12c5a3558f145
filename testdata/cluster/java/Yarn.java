import java.io.File;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** The daemon of Hadoop 2 or 3 that the system property "daemon" names. Creates the file args[0] once it has started. */
public final class Yarn {
  public static void main(String[] args) {
    try {
      Service daemon = createDaemon(System.getProperty("daemon"));
      daemon.init(new YarnConfiguration(new JobConf()));
      daemon.start();
      new File(args[0]).createNewFile();
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static Service createDaemon(String name) {
    switch (name) {
      case "resourcemanager":
        return new ResourceManager();
      case "nodemanager":
        NodeManager nodeManager = new NodeManager();
        // Containers have sessions of their own, and would outlive this JVM.
        Runtime.getRuntime().addShutdownHook(new Thread(nodeManager::stop));
        return nodeManager;
      case "historyserver":
        return new JobHistoryServer();
      default:
        throw new IllegalArgumentException("unknown daemon " + name);
    }
  }
}
