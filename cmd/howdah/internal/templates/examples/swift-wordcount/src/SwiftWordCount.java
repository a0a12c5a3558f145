package org.example;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.StringTokenizer;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** Counts the words of the object args[0] into the object args[1]. */
public final class SwiftWordCount {
  public static void main(String[] args) throws Exception {
    // Oozie does not apply the action's configuration to a Java action; it names the file.
    Configuration conf = new Configuration();
    conf.addResource(new Path("file://" + System.getProperty("oozie.action.conf.xml")));
    String service = "fs.swift.service." + System.getProperty("wordcount.service");
    String user = conf.get(service + ".username");
    String password = conf.getRaw(service + ".password");
    if (user == null || password == null) {
      throw new IllegalArgumentException("no user name and password for " + service);
    }

    Path input = new Path(args[0]);
    Map<String, Integer> counts = new TreeMap<>();
    try (BufferedReader text =
        new BufferedReader(new InputStreamReader(input.getFileSystem(conf).open(input), StandardCharsets.UTF_8))) {
      for (String line; (line = text.readLine()) != null; ) {
        for (StringTokenizer words = new StringTokenizer(line); words.hasMoreTokens(); ) {
          counts.merge(words.nextToken(), 1, Integer::sum);
        }
      }
    }

    Path output = new Path(args[1]);
    try (Writer table = new OutputStreamWriter(output.getFileSystem(conf).create(output), StandardCharsets.UTF_8)) {
      // Shows that the login arrived, with too few bits of the password to give it away.
      table.write("# counted for " + user + ", password check " + (password.hashCode() & 0xff) + "\n");
      for (Map.Entry<String, Integer> count : counts.entrySet()) {
        table.write(count.getKey() + "\t" + count.getValue() + "\n");
      }
    }
  }
}
