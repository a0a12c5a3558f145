import java.io.File;
import java.util.*;
import java.util.concurrent.*;
import javax.servlet.DispatcherType;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.oozie.service.Services;
import org.apache.oozie.servlet.*;
import org.eclipse.jetty.server.*;
import org.eclipse.jetty.servlet.ServletContextHandler;

/** Oozie's services and REST API, in version 4.3 or later. Creates the file args[0] once they answer. */
public final class Oozie {
  public static void main(String[] args) {
    try {
      uploadSharelib(new File(System.getProperty("oozie.home.dir")));
      new Services().init();
      startRestApi();
      new File(args[0]).createNewFile();
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static void uploadSharelib(File home) throws Exception {
    File sharelib = new File(home, "sharelib");
    if (sharelib.exists()) {
      FileSystem fs = FileSystem.get(new JobConf());
      Path destination = new Path("/share", home.getName());
      fs.delete(destination, true);
      List<Callable<Void>> uploads = new ArrayList<>();
      for (File library : sharelib.listFiles()) {
        for (File file : library.listFiles()) {
          uploads.add(() -> {
            fs.copyFromLocalFile(new Path(file.getPath()), new Path(destination, library.getName() + "/" + file.getName()));
            return null;
          });
        }
      }
      // Hadoop 2's client sleeps for 400 ms when it closes a file whose block the DataNode has not yet reported.
      ExecutorService pool = Executors.newFixedThreadPool(32);
      for (Future<Void> upload : pool.invokeAll(uploads)) {
        upload.get();
      }
      pool.shutdown();
      fs.close(); // Otherwise Oozie would reuse its RPC client, which has none of the settings for Kerberos.
    }
  }

  private static void startRestApi() throws Exception {
    ServletContextHandler api = new ServletContextHandler();
    api.setContextPath("/oozie");
    api.addServlet(VersionServlet.class, "/versions");
    api.addServlet(V1JobsServlet.class, "/v2/jobs");
    api.addServlet(V2JobServlet.class, "/v2/job/*");
    api.addServlet(V2AdminServlet.class, "/v2/admin/*");
    api.addServlet(CallbackServlet.class, "/callback/*");
    api.addFilter(HostnameFilter.class, "/*", EnumSet.of(DispatcherType.REQUEST));
    org.eclipse.jetty.servlet.FilterHolder authentication = new org.eclipse.jetty.servlet.FilterHolder(new AuthFilter());
    for (String path : new String[] {"/versions/*", "/v2/*"}) {
      api.addFilter(authentication, path, EnumSet.of(DispatcherType.REQUEST));
    }

    // As in production: error messages travel in a header.
    HttpConfiguration http = new HttpConfiguration();
    http.setRequestHeaderSize(65536);
    http.setResponseHeaderSize(65536);
    Server server = new Server();
    ServerConnector connector = new ServerConnector(server, new HttpConnectionFactory(http));
    connector.setHost("127.0.0.1");
    connector.setPort(Integer.getInteger("oozie.http.port"));
    server.addConnector(connector);
    server.setHandler(api);
    server.start();
  }
}
