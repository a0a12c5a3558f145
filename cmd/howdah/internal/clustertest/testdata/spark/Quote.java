/** The only class of the library jar. */
public final class Quote {
  public static String apply(String text) {
    return "<" + text + ">";
  }
}
