package org.example;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** LogParser INPUT OUTPUT PATTERN [FILTER] turns a log into a table, and records how it was called. */
public final class LogParser {
  public static void main(String[] args) throws Exception {
    Pattern layout = LogLayout.compile(args[2]);
    String filter = args.length > 3 ? args[3] : "";
    FileSystem fs = new Path(args[0]).getFileSystem(new Configuration());

    try (BufferedReader log = new BufferedReader(new InputStreamReader(fs.open(new Path(args[0])), StandardCharsets.UTF_8));
        Writer table = create(fs, new Path(args[1], "events.tsv"))) {
      for (String line; (line = log.readLine()) != null; ) {
        Matcher event = layout.matcher(line);
        if (event.matches() && line.contains(filter)) {
          for (int field = 1; field <= event.groupCount(); field++) {
            table.write(event.group(field) + (field < event.groupCount() ? "\t" : "\n"));
          }
        }
      }
    }

    try (Writer record = create(fs, new Path(args[1], "_call"))) {
      for (String argument : args) {
        record.write("argument: " + argument + "\n");
      }
      record.write("native library: " + Files.exists(Paths.get(System.mapLibraryName("logcodec"))) + "\n");
    }
  }

  private static Writer create(FileSystem fs, Path path) throws Exception {
    return new OutputStreamWriter(fs.create(path), StandardCharsets.UTF_8);
  }
}
