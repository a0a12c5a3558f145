import java.io.File;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.shims.ShimLoader;
import org.apache.hive.service.server.HiveServer2;

/** Hive's metastore, and a HiveServer2 that is its client. Creates the file args[0] once both listen. */
public final class HiveServers {
  public static void main(String[] args) {
    try {
      HiveConf conf = new HiveConf();
      int metastorePort = new URI(conf.getVar(HiveConf.ConfVars.METASTOREURIS)).getPort();
      new Thread(() -> serveMetastore(metastorePort)).start();
      waitForPort(metastorePort);
      HiveServer2 server = new HiveServer2();
      server.init(conf);
      server.start();
      waitForPort(conf.getIntVar(HiveConf.ConfVars.HIVE_SERVER2_THRIFT_PORT));
      new File(args[0]).createNewFile();
    } catch (Throwable failure) {
      exitWithFailure(failure);
    }
  }

  private static void serveMetastore(int port) {
    try {
      HiveMetaStore.startMetaStore(port, ShimLoader.getHadoopThriftAuthBridge(), new HiveConf());
    } catch (Throwable failure) {
      exitWithFailure(failure);
    }
  }

  private static void waitForPort(int port) throws InterruptedException {
    while (true) {
      try {
        new Socket("127.0.0.1", port).close();
        return;
      } catch (IOException refused) {
        Thread.sleep(100);
      }
    }
  }

  private static void exitWithFailure(Throwable failure) {
    failure.printStackTrace();
    Runtime.getRuntime().halt(1);
  }
}
