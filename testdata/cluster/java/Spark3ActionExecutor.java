import org.apache.oozie.action.hadoop.SparkActionExecutor;
import org.jdom.Element;

/** Runs Cloudera's spark3 action, whose own executor is not public, as a spark action with the sharelib spark3. */
public final class Spark3ActionExecutor extends SparkActionExecutor {
  @Override
  public String getType() {
    return "spark3";
  }

  @Override
  protected String getDefaultShareLibName(Element action) {
    return "spark3";
  }
}
