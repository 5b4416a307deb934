import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Serializable;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkThrowable;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.CalendarInterval;
import org.apache.spark.unsafe.types.VariantVal;
import scala.Function2;
import scala.collection.Iterator;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/** Answers each line of JSON, a statement and its settings, with a line of JSON: {@code Oracle SOCKET}. */
public class Oracle {
  record Question(String sql, Map<String, String> conf) {}

  /** What {@code collect} does. That spends much of a job's time on reading the bytecode of its closures. */
  record Collect() implements Function2<TaskContext, Iterator<InternalRow>, Object>, Serializable {
    public Object apply(TaskContext task, Iterator<InternalRow> rows) {
      return new ArrayList<>(CollectionConverters.asJava(rows.map(InternalRow::copy).toList()));
    }

    static List<InternalRow> from(RDD<InternalRow> rdd) {
      Object[] parts = (Object[]) rdd.sparkContext().runJob(rdd, new Collect(), ClassTag.AnyRef());
      return Arrays.stream(parts).flatMap(part -> ((List<?>) part).stream()).map(InternalRow.class::cast).toList();
    }
  }

  static final ObjectMapper JSON = JsonMapper.builder().disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS).build();
  static final Map<Map<String, String>, SparkSession> SESSIONS = new ConcurrentHashMap<>();

  public static void main(String[] args) throws IOException {
    SparkSession spark = SparkSession.builder().getOrCreate();
    ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    server.bind(UnixDomainSocketAddress.of(args[0]));
    System.out.println("listening");
    while (true) {
      SocketChannel client = server.accept();
      new Thread(() -> serve(spark, client)).start();
    }
  }

  static void serve(SparkSession spark, SocketChannel client) {
    var text = new InputStreamReader(Channels.newInputStream(client), StandardCharsets.UTF_8);
    try (var lines = new BufferedReader(text)) {
      for (String line; (line = lines.readLine()) != null; ) {
        Question question = JSON.readValue(line, Question.class);
        SparkSession session = SESSIONS.computeIfAbsent(question.conf, conf -> {
          SparkSession created = spark.newSession();
          conf.forEach(created.conf()::set);
          return created;
        });
        String answer = JSON.writeValueAsString(answer(session, question.sql)) + "\n";
        client.write(ByteBuffer.wrap(answer.getBytes(StandardCharsets.UTF_8)));
      }
    } catch (IOException clientLeft) {
      // Nobody is left to tell.
    }
  }

  static Map<String, Object> answer(SparkSession session, String sql) {
    Map<String, Object> answer = new HashMap<>();
    try {
      SparkSession.setActiveSession(session);
      QueryExecution query = session.sql(sql).queryExecution();
      // The optimizer evaluates a projection of VALUES itself, and then no job is needed.
      List<InternalRow> rows = query.optimizedPlan() instanceof LocalRelation local
          ? CollectionConverters.asJava(local.data())
          : SQLExecution.withSQLConfPropagated(session, () -> Collect.from(query.toRdd()));
      StructType schema = query.analyzed().schema();
      answer.put("rows", rows.stream().map(row -> plain(row, schema)).toList());
      answer.put("schema", JSON.readTree(schema.json()));
    } catch (Throwable error) {
      String condition = null;
      for (Throwable cause = error; cause != null && condition == null; cause = cause.getCause()) {
        condition = cause instanceof SparkThrowable classified ? classified.getCondition() : null;
      }
      answer.put("error", condition);
      answer.put("message", error.toString().lines().findFirst().orElse(""));
    }
    return answer;
  }

  /** A value in the form that {@code plain} in firesteel.py gives to Arrow's. */
  static Object plain(Object value, DataType type) {
    if (value instanceof InternalRow row) {
      List<Object> fields = new ArrayList<>();
      for (var field : ((StructType) type).fields()) {
        int at = fields.size();
        fields.add(row.isNullAt(at) ? null : plain(row.get(at, field.dataType()), field.dataType()));
      }
      return fields;
    } else if (value instanceof ArrayData array) {
      return elements(array, ((ArrayType) type).elementType());
    } else if (value instanceof MapData map) {
      List<Object> keys = elements(map.keyArray(), ((MapType) type).keyType());
      List<Object> values = elements(map.valueArray(), ((MapType) type).valueType());
      List<Object> entries = new ArrayList<>();
      keys.forEach(key -> entries.add(Arrays.asList(key, values.get(entries.size()))));
      return entries;
    } else if (value instanceof VariantVal variant) {
      return List.of(plain(variant.getValue(), null), plain(variant.getMetadata(), null));
    } else if (value instanceof CalendarInterval interval) {
      return List.of(interval.months, interval.days, interval.microseconds);
    } else if (value instanceof byte[] bytes) {
      return HexFormat.of().formatHex(bytes);
    } else if (value instanceof Decimal decimal) {
      return decimal.toJavaBigDecimal().toPlainString();
    } else if (value instanceof Float number) {
      return number.doubleValue();
    }
    return value instanceof Number || value instanceof Boolean ? value : value.toString();
  }

  static List<Object> elements(ArrayData array, DataType type) {
    List<Object> elements = new ArrayList<>();
    for (int at = 0; at < array.numElements(); at++) {
      elements.add(array.isNullAt(at) ? null : plain(array.get(at, type), type));
    }
    return elements;
  }
}
