import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;

/** Saves its user, its arguments and an executor's view of a setting, with a NUL between: {@code Probe OUTPUT ARG...}. */
public class Probe {
  public static void main(String[] args) throws Exception {
    try (JavaSparkContext context = new JavaSparkContext(new SparkConf())) {
      List<String> report = new ArrayList<>(List.of(context.sparkUser()));
      report.addAll(Arrays.asList(args).subList(1, args.length));
      report.addAll(context.parallelize(List.of("spark.probe"), 1).map(key -> SparkEnv.get().conf().get(key)).collect());
      Files.writeString(Path.of(args[0]), String.join("\0", report));
    }
  }
}
