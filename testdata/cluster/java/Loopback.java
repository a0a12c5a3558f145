import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import jdk.internal.org.objectweb.asm.*;

/**
 * Writes patched JDK classes, for the boot class path, to the directory args[0]. They bind a JVM's servers to loopback.
 * The MapReduce application master and the shuffle service listen on every interface and advertise the host's name,
 * and no setting changes that. The patch is not an agent, since Java 8 disables class data sharing with one.
 */
public final class Loopback {
  public static void main(String[] args) throws IOException {
    for (String type : new String[] {"java/net/ServerSocket", "sun/nio/ch/ServerSocketChannelImpl", "java/net/InetAddress"}) {
      Path file = Paths.get(args[0], type + ".class");
      Files.createDirectories(file.getParent());
      Files.write(file, patchClass(type));
    }
  }

  public static SocketAddress confine(SocketAddress requested) {
    int port = requested == null ? 0 : ((InetSocketAddress) requested).getPort();
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
  }

  private static byte[] patchClass(String type) throws IOException {
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    new ClassReader(type).accept(new ClassVisitor(ASM5, writer) {
      @Override
      public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
        MethodVisitor method = super.visitMethod(access, name, descriptor, signature, thrown);
        if (name.equals("bind") && descriptor.startsWith("(Ljava/net/SocketAddress;I)")) {
          method.visitVarInsn(ALOAD, 1);
          method.visitMethodInsn(INVOKESTATIC, "Loopback", "confine",
              "(Ljava/net/SocketAddress;)Ljava/net/SocketAddress;", false);
          method.visitVarInsn(ASTORE, 1);
        } else if (name.equals("getLocalHost")) {
          method.visitMethodInsn(INVOKESTATIC, type, "getLoopbackAddress", descriptor, false);
          method.visitInsn(ARETURN);
          method.visitMaxs(0, 0);
          return null; // drops the original body
        }
        return method;
      }
    }, 0);
    return writer.toByteArray();
  }
}
