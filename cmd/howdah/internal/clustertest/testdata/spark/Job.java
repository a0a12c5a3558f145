import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Copies args[0] to args[1]. The driver and the executor each use the library and suffix.txt. */
public final class Job {
  public static void main(String[] args) throws IOException {
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      spark.textFile(args[0], 1).map(Job::decorate).saveAsTextFile(args[1]);
      System.out.println(decorate(spark.master() + " " + spark.sc().deployMode() + " " + spark.version()));
    }
  }

  private static String decorate(String text) throws IOException {
    return Quote.apply(text) + Files.readAllLines(Paths.get("suffix.txt")).get(0);
  }
}
