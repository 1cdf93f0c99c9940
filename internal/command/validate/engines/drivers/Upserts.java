import java.io.IOException;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.DeleteGranularity;
import org.apache.iceberg.io.BaseTaskWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.io.WriteResult;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.BucketUtil;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Drives Iceberg's equality-delete writer as Flink's upsert sink does, a batch to a checkpoint. */
public final class Upserts {
  /** Commits the rows of a view, which has the table's columns, key first, and then _op. */
  public void commit(SparkSession spark, String name, String view, int writers) throws Exception {
    Table table = Spark3Util.loadIcebergTable(spark, name);
    table.refresh();
    Schema keys = TypeUtil.select(table.schema(), table.schema().identifierFieldIds());
    Subtask[] subtasks = new Subtask[writers];
    for (int i = 0; i < writers; i++) {
      subtasks[i] = new Subtask(table, keys, i);
    }
    for (Iterator<Row> rows = spark.table(view).toLocalIterator(); rows.hasNext(); ) {
      Row row = rows.next();
      int hash = row.get(0) instanceof Long id ? BucketUtil.hash(id) : BucketUtil.hash(row.getString(0));
      subtasks[Math.floorMod(hash, writers)].change(row);
    }
    RowDelta delta = table.newRowDelta();
    for (Subtask subtask : subtasks) {
      WriteResult files = subtask.complete();
      for (var file : files.dataFiles()) {
        delta.addRows(file);
      }
      for (var file : files.deleteFiles()) {
        delta.addDeletes(file);
      }
    }
    delta.commit();
  }

  private static Record project(Row row, Schema schema) {
    Record record = GenericRecord.create(schema);
    for (Types.NestedField field : schema.columns()) {
      Object value = row.getAs(field.name());
      if (value instanceof java.sql.Timestamp time) {
        value = time.toInstant().atOffset(ZoneOffset.UTC);
      } else if (value instanceof java.sql.Date date) {
        value = date.toLocalDate();
      }
      record.setField(field.name(), value);
    }
    return record;
  }

  /** One parallel writer, with a set of files for each partition that it sees. */
  private static final class Subtask extends BaseTaskWriter<Record> {
    private final Schema schema;
    private final Schema keys;
    private final PartitionSpec spec;
    private final Map<PartitionKey, Partition> partitions = new HashMap<>();

    Subtask(Table table, Schema keys, int index) {
      super(
          table.spec(),
          FileFormat.PARQUET,
          new GenericFileWriterFactory.Builder(table)
              .equalityFieldIds(keys.columns().stream().mapToInt(Types.NestedField::fieldId).toArray())
              .equalityDeleteRowSchema(keys)
              .build(),
          OutputFileFactory.builderFor(table, index, 0).format(FileFormat.PARQUET).build(),
          table.io(),
          PropertyUtil.propertyAsLong(
              table.properties(),
              TableProperties.WRITE_TARGET_FILE_SIZE_BYTES,
              TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT));
      this.schema = table.schema();
      this.keys = keys;
      this.spec = table.spec();
    }

    void change(Row row) throws IOException {
      Record record = project(row, schema);
      Partition partition = partitionOf(record);
      partition.deleteKey(project(row, keys));
      if (!row.getAs("_op").equals("D")) {
        partition.write(record);
      }
    }

    private Partition partitionOf(Record record) {
      PartitionKey key = new PartitionKey(spec, schema);
      key.partition(new InternalRecordWrapper(schema.asStruct()).wrap(record));
      return partitions.computeIfAbsent(key, k -> new Partition(spec.isPartitioned() ? k : null));
    }

    @Override
    public void write(Record record) throws IOException {
      partitionOf(record).write(record);
    }

    @Override
    public void close() throws IOException {
      for (Partition partition : partitions.values()) {
        partition.close();
      }
      partitions.clear();
      super.close();
    }

    private final class Partition extends BaseEqualityDeltaWriter {
      Partition(PartitionKey key) {
        super(key, schema, keys, DeleteGranularity.FILE, null);
      }

      @Override
      protected StructLike asStructLike(Record record) {
        return record;
      }

      @Override
      protected StructLike asStructLikeKey(Record key) {
        return key;
      }
    }
  }
}
