package org.example;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns a Log4j conversion pattern into a regular expression with a group for each field. */
public final class LogLayout {
  private static final Pattern CONVERSION = Pattern.compile("%[-.\\d]*([a-zA-Z])(?:\\{([^}]*)\\})?");

  public static Pattern compile(String pattern) {
    StringBuilder expression = new StringBuilder();
    int end = 0;
    for (Matcher field = CONVERSION.matcher(pattern); field.find(); end = field.end()) {
      expression.append(Pattern.quote(pattern.substring(end, field.start())));
      if (field.group(1).equals("d") && field.group(2) != null) {
        expression.append("(.{" + field.group(2).length() + "})");
      } else if (!field.group(1).equals("n")) {
        expression.append("(.*?)");
      }
    }
    return Pattern.compile(expression + Pattern.quote(pattern.substring(end)));
  }
}
