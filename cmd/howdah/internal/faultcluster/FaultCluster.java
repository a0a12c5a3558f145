import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.security.PrivilegedExceptionAction;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.protocol.HdfsConstants;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.hdfs.server.namenode.NameNodeHttpServer;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.shaded.org.apache.kerby.kerberos.kerb.client.KrbClient;
import org.apache.hadoop.shaded.org.apache.kerby.kerberos.kerb.server.SimpleKdcServer;
import org.apache.hadoop.shaded.org.eclipse.jetty.servlet.ServletHolder;

/**
 * A KDC and an HDFS on loopback with faults that are injected on request. Each line of standard input is a command, with
 * tabs between its words, and is answered by one line. The process ends with its input.
 */
public final class FaultCluster {
  private final File dir;
  private SimpleKdcServer kdc;
  private MiniDFSCluster hdfs;
  private int active;

  private FaultCluster(File dir) {
    this.dir = dir;
  }

  public static void main(String[] args) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err);
    FaultCluster cluster = new FaultCluster(new File(args[0]));
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = commands.readLine()) != null; ) {
      String[] words = line.split("\t");
      try {
        answers.println("ok " + cluster.run(words[0], Arrays.copyOfRange(words, 1, words.length)));
      } catch (Throwable failure) {
        failure.printStackTrace();
        answers.println("failed " + failure.toString().replace('\n', ' '));
      }
    }
    Runtime.getRuntime().halt(0);
  }

  private String run(String command, String[] args) throws Exception {
    switch (command) {
      case "kdc":
        startKdc(args[0], Integer.parseInt(args[1]));
        break;
      case "principal":
        kdc.createAndExportPrincipals(new File(args[1]), args[0]);
        break;
      case "kinit":
        KrbClient client = kdc.getKrbClient();
        client.storeTicket(client.requestTgt(args[0], new File(args[1])), new File(args[2]));
        break;
      case "hdfs":
        return startHdfs(Integer.parseInt(args[0]), Integer.parseInt(args[1]), Arrays.copyOfRange(args, 2, args.length));
      case "stop-datanode":
        hdfs.stopDataNode(0);
        break;
      case "stop-active":
        hdfs.shutdownNameNode(active);
        break;
      case "activate-standby":
        hdfs.transitionToActive(++active);
        break;
      case "safe-mode":
        files().setSafeMode(HdfsConstants.SafeModeAction.valueOf(args[0]));
        break;
      case "quota":
        files().setQuota(new Path(args[0]), Long.parseLong(args[1]), Long.parseLong(args[2]));
        break;
      case "erasure-code":
        files().enableErasureCodingPolicy("XOR-2-1-1024k");
        files().mkdirs(new Path(args[0]));
        files().setPermission(new Path(args[0]), new FsPermission((short) 0777));
        files().setErasureCodingPolicy(new Path(args[0]), "XOR-2-1-1024k");
        break;
      case "encryption-zone":
        files().mkdirs(new Path(args[0]));
        files().setPermission(new Path(args[0]), new FsPermission((short) 0777));
        files().createEncryptionZone(new Path(args[0]), args[1]);
        break;
      default:
        throw new IllegalArgumentException(command);
    }
    return "";
  }

  private DistributedFileSystem files() throws Exception {
    return UserGroupInformation.getLoginUser().doAs((PrivilegedExceptionAction<DistributedFileSystem>) () -> hdfs.getFileSystem(active));
  }

  private void startKdc(String realm, int port) throws Exception {
    File work = new File(dir, "kdc");
    work.mkdirs();
    kdc = new SimpleKdcServer();
    kdc.setWorkDir(work);
    kdc.setKdcHost("127.0.0.1");
    kdc.setKdcRealm(realm);
    kdc.setKdcTcpPort(port);
    kdc.setAllowUdp(false);
    kdc.init();
    kdc.start();
  }

  /** Jersey scans the class path on its first request, which on a busy machine outlasts a client's timeout. */
  private static void initializeWebHdfs(NameNode node) throws Exception {
    Field field = NameNode.class.getDeclaredField("httpServer");
    field.setAccessible(true);
    NameNodeHttpServer server = (NameNodeHttpServer) field.get(node);
    for (ServletHolder holder : server.getHttpServer().getWebAppContext().getServletHandler().getServlets()) {
      holder.getServlet();
    }
  }

  /** Replaces any earlier HDFS. Answers with the RPC port and the web port of each NameNode. */
  private String startHdfs(int nameNodes, int dataNodes, String[] settings) throws Exception {
    if (hdfs != null) {
      hdfs.shutdown();
    }
    Configuration conf = new HdfsConfiguration();
    for (String setting : settings) {
      String[] pair = setting.split("=", 2);
      conf.set(pair[0], pair[1]);
    }
    UserGroupInformation.setConfiguration(conf);
    MiniDFSCluster.Builder builder = new MiniDFSCluster.Builder(conf, new File(dir, "hdfs")).numDataNodes(dataNodes);
    if (nameNodes > 1) {
      builder.nnTopology(MiniDFSNNTopology.simpleHATopology(nameNodes));
    }
    hdfs = builder.build();
    active = 0;
    if (nameNodes > 1) {
      hdfs.transitionToActive(active);
    }
    hdfs.waitActive();
    files().setPermission(new Path("/"), new FsPermission((short) 0777));
    StringBuilder ports = new StringBuilder();
    for (int i = 0; i < nameNodes; i++) {
      NameNode node = hdfs.getNameNode(i);
      initializeWebHdfs(node);
      ports.append(node.getNameNodeAddress().getPort()).append(' ')
          .append((node.getHttpsAddress() != null ? node.getHttpsAddress() : node.getHttpAddress()).getPort()).append(' ');
    }
    return ports.toString();
  }
}
