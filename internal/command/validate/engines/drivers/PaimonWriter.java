import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.RowData;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.flink.FlinkRowWrapper;
import org.apache.paimon.flink.LogicalTypeConversion;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.StreamTableCommit;
import org.apache.paimon.table.sink.StreamTableWrite;
import org.apache.paimon.table.sink.StreamWriteBuilder;

/** Writes a table with fixed buckets through Paimon's Java API, without a Flink job. */
public final class PaimonWriter {
  private final Batches batches;
  private final StreamTableWrite write;
  private final StreamTableCommit commit;
  private int next;

  public PaimonWriter(String location, List<String> uris) {
    FileStoreTable table =
        FileStoreTableFactory.create(CatalogContext.create(Options.fromMap(Map.of("path", location))));
    StreamWriteBuilder builder = table.newStreamWriteBuilder();
    batches = new Batches(List.copyOf(uris), LogicalTypeConversion.toLogicalType(table.rowType()));
    write = builder.newWrite();
    write.withIOManager(IOManager.create(System.getProperty("java.io.tmpdir")));
    commit = builder.newCommit();
  }

  /** Commits the next file, with the compactions that it starts. */
  public void commit() throws Exception {
    List<RowData> rows = new ArrayList<>();
    batches.read(next++, rows::add);
    for (RowData row : rows) {
      write.write(new FlinkRowWrapper(row));
    }
    commit.commit(next, write.prepareCommit(true, next));
  }

  public void stop() throws Exception {
    write.close();
    commit.close();
  }
}
