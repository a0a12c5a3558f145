import java.io.File;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.UUID;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.config.keys.AuthorizedKeysAuthenticator;
import org.apache.sshd.server.keyprovider.SimpleGeneratorHostKeyProvider;
import org.apache.sshd.server.shell.ProcessShellFactory;
import org.apache.sshd.sftp.server.SftpSubsystemFactory;
import org.subethamail.smtp.helper.SimpleMessageListener;
import org.subethamail.smtp.helper.SimpleMessageListenerAdapter;
import org.subethamail.smtp.server.SMTPServer;

/** An SMTP and an SSH server, for email and ssh actions. Creates the file args[0] once they listen. */
public final class Endpoints {
  public static void main(String[] args) {
    try {
      startSmtp(System.getProperty("state"));
      startSsh(System.getProperty("state"));
      new File(args[0]).createNewFile();
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  /** Keeps each message as mail/RECIPIENT/ID.eml. */
  private static void startSmtp(String state) throws Exception {
    SMTPServer smtp = new SMTPServer(new SimpleMessageListenerAdapter(new SimpleMessageListener() {
      public boolean accept(String from, String recipient) {
        return recipient.matches("[\\w.+-]+@[\\w.-]+");
      }

      public void deliver(String from, String recipient, java.io.InputStream message) throws java.io.IOException {
        java.nio.file.Path partial = Paths.get(state, "tmp", UUID.randomUUID() + ".eml");
        Files.copy(message, partial);
        java.nio.file.Path mailbox = Files.createDirectories(Paths.get(state, "mail", recipient));
        Files.move(partial, mailbox.resolve(partial.getFileName()), StandardCopyOption.ATOMIC_MOVE);
      }
    }));
    smtp.setBindAddress(InetAddress.getLoopbackAddress());
    smtp.setPort(Integer.getInteger("smtp.port"));
    smtp.start();
  }

  /** Admits only the key that cluster.sh made, and runs commands in the directory of this JVM. */
  private static void startSsh(String state) throws Exception {
    SshServer ssh = SshServer.setUpDefaultServer();
    ssh.setHost("127.0.0.1");
    ssh.setPort(Integer.getInteger("ssh.port"));
    ssh.setKeyPairProvider(new SimpleGeneratorHostKeyProvider());
    ssh.setPublickeyAuthenticator(new AuthorizedKeysAuthenticator(Paths.get(state, "ssh", "key.pub")));
    ssh.setCommandFactory((channel, line) -> new ProcessShellFactory(line, "bash", "-c", line).createShell(channel));
    ssh.setSubsystemFactories(Collections.singletonList(new SftpSubsystemFactory()));
    ssh.start();
  }
}
