import org.apache.spark.sql.SparkSession;

/** Prints a Connect server's answer to a query, as a table: {@code ConnectClient URL SQL}. */
public class ConnectClient {
  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().connect().remote(args[0]).getOrCreate();
    spark.sql(args[1]).show();
    System.exit(0);
  }
}
