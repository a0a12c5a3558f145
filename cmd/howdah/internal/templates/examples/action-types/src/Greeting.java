package org.example;

import java.io.FileOutputStream;
import java.io.OutputStream;
import java.util.Properties;

/** Hands a value to Oozie, as a Java action with capture_output does. */
public final class Greeting {
  public static void main(String[] args) throws Exception {
    Properties captured = new Properties();
    captured.setProperty("greeting", "Hello " + String.join(" and ", args));
    try (OutputStream file = new FileOutputStream(System.getProperty("oozie.action.output.properties"))) {
      captured.store(file, null);
    }
  }
}
