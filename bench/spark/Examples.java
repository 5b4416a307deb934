import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** The programs of src/examples for Apache Spark, with the same arguments, steps and output. */
public final class Examples {
    private static final double DAMPING = 0.85;

    public static void main(String[] args) {
        try (JavaSparkContext sc = new JavaSparkContext(new SparkConf().setAppName(args[0]))) {
            // A first job, so that loading the scheduler's classes is not timed.
            range(sc, 2, 2).count();
            long start = System.nanoTime();
            switch (args[0]) {
                case "pi" -> pi(sc, Long.parseLong(args[1]), Integer.parseInt(args[2]));
                case "word-count" -> wordCount(sc, args[1]);
                case "pagerank" -> pageRank(sc, args[1], Integer.parseInt(args[2]));
                case "empty-tasks" -> System.out.println(range(sc, 0, Integer.parseInt(args[1])).count() + " rows");
                default -> throw new IllegalArgumentException("there is no example " + args[0]);
            }
            System.err.println("job_seconds=" + (System.nanoTime() - start) / 1e9);
        }
    }

    private static JavaRDD<Object> range(JavaSparkContext sc, long end, int partitions) {
        return sc.sc().range(0, end, 1, partitions).toJavaRDD();
    }

    private static void pi(JavaSparkContext sc, long points, int partitions) {
        long inside = range(sc, points, partitions).map(index -> {
            long at = (Long) index;
            double x = (int) (at * 0xc13fa9a902a6328fL >>> 32) / 2147483648.0;
            double y = (int) (at * 0x91e10da5c79e7b1dL >>> 32) / 2147483648.0;
            return x * x + y * y <= 1.0 ? 1L : 0L;
        }).reduce(Long::sum);
        System.out.printf(
            Locale.ROOT, "%d of %d points are inside, so pi is roughly %.5f%n", inside, points, 4.0 * inside / points);
    }

    private static void wordCount(JavaSparkContext sc, String input) {
        JavaPairRDD<String, Long> counts = sc.textFile(input)
            .flatMap(line -> Arrays.asList(line.split(" ")).iterator())
            .mapToPair(word -> new Tuple2<>(word, 1L))
            .reduceByKey(Long::sum);
        for (Tuple2<String, Long> count : counts.top(10, new ByValue<>())) {
            System.out.println(count._1() + " " + count._2());
        }
    }

    private static void pageRank(JavaSparkContext sc, String input, int iterations) {
        JavaPairRDD<Long, Long> edges = sc.textFile(input).mapToPair(line -> {
            String[] pages = line.split(" ");
            return new Tuple2<>(Long.parseLong(pages[0]), Long.parseLong(pages[1]));
        });
        // Arrays of primitives take far less of the heap than Spark's buffers of boxes.
        JavaPairRDD<Long, long[]> links = edges.distinct().groupByKey().mapValues(Examples::toArray).cache();
        JavaPairRDD<Long, Double> ranks = links.mapValues(targets -> 1.0);
        for (int iteration = 0; iteration < iterations; iteration++) {
            JavaPairRDD<Long, Double> shares = links.join(ranks).flatMapToPair(page -> {
                long[] targets = page._2()._1();
                Double share = page._2()._2() / targets.length;
                List<Tuple2<Long, Double>> sent = new ArrayList<>(targets.length);
                for (long target : targets) {
                    sent.add(new Tuple2<>(target, share));
                }
                return sent.iterator();
            });
            ranks = shares.reduceByKey(Double::sum).mapValues(sum -> 1.0 - DAMPING + DAMPING * sum);
        }
        for (Tuple2<Long, Double> rank : ranks.top(10, new ByValue<>())) {
            System.out.printf(Locale.ROOT, "%d %.4f%n", rank._1(), rank._2());
        }
    }

    private static long[] toArray(Iterable<Long> values) {
        List<Long> list = new ArrayList<>();
        values.forEach(list::add);
        long[] array = new long[list.size()];
        Arrays.setAll(array, list::get);
        return array;
    }

    /** Of equal values, the one with the lower key is the larger. */
    private static final class ByValue<K extends Comparable<K>, V extends Comparable<V>>
            implements Comparator<Tuple2<K, V>>, Serializable {
        @Override
        public int compare(Tuple2<K, V> a, Tuple2<K, V> b) {
            int order = a._2().compareTo(b._2());
            return order != 0 ? order : b._1().compareTo(a._1());
        }
    }
}
