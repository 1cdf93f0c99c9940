import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32;
import org.rocksdb.AbstractEventListener;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.LiveFileMetaData;
import org.rocksdb.MutableColumnFamilyOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.TableFileCreationInfo;
import org.rocksdb.TableFileCreationReason;
import org.rocksdb.WriteOptions;

/** A table as one RocksDB for each bucket of each partition. A commit is a flush, without a WAL. */
public final class Rocks {
  static {
    RocksDB.loadLibrary();
  }

  private final Path folder;
  private final int columns;
  private final int buckets;
  private final boolean partitioned;
  private final Options options;
  private final WriteOptions unlogged = new WriteOptions().setDisableWAL(true);
  private final FlushOptions flush = new FlushOptions().setWaitForFlush(true).setAllowWriteStall(true);
  private final Map<String, RocksDB> shards = new HashMap<>();
  private final Map<String, Double> written = new ConcurrentHashMap<>();
  private boolean textKeys;

  private final AbstractEventListener listener =
      new AbstractEventListener(AbstractEventListener.EnabledEventCallback.ON_TABLE_FILE_CREATED) {
        @Override
        public void onTableFileCreated(TableFileCreationInfo file) {
          if (file.getFileSize() > 0) {
            boolean flushed = file.getReason() == TableFileCreationReason.FLUSH;
            add(written, flushed ? "bytes_ingest" : "bytes_compaction", file.getFileSize());
            add(written, "rows_written", file.getTableProperties().getNumEntries());
            add(written, "data_files_written", 1);
          }
        }
      };

  /** Takes the options of a column family by their names in an OPTIONS file. */
  public Rocks(String folder, Map<String, String> settings, int columns, int buckets, boolean partitioned)
      throws IOException {
    Properties properties = new Properties();
    properties.putAll(settings);
    ColumnFamilyOptions family = ColumnFamilyOptions.getColumnFamilyOptionsFromProps(properties);
    if (family == null) {
      throw new IllegalArgumentException("RocksDB refuses one of " + properties);
    }
    this.options = new Options(new DBOptions().setCreateIfMissing(true).setListeners(List.of(listener)), family);
    this.folder = Files.createDirectories(Path.of(folder));
    this.columns = columns;
    this.buckets = buckets;
    this.partitioned = partitioned;
  }

  private static void add(Map<String, Double> counts, String name, double amount) {
    counts.merge(name, amount, Double::sum);
  }

  /**
   * Loads rows into the last level. A row takes other bytes here than in Parquet, so from then on
   * files and levels get the sizes at which they hold as many rows as with labBytes for this load.
   */
  public void load(String file, long labBytes) throws Exception {
    put(file);
    compactAll();
    double scale = counts().get("stored_live_bytes") / labBytes;
    options.setTargetFileSizeBase((long) (scale * options.targetFileSizeBase()));
    options.setMaxBytesForLevelBase((long) (scale * options.maxBytesForLevelBase()));
    for (RocksDB shard : shards.values()) {
      shard.setOptions(
          MutableColumnFamilyOptions.builder()
              .setTargetFileSizeBase(options.targetFileSizeBase())
              .setMaxCompactionBytes(25 * options.targetFileSizeBase())
              .setMaxBytesForLevelBase(options.maxBytesForLevelBase())
              .build());
    }
    compactAll();
    written.clear();
  }

  private void compactAll() throws Exception {
    try (CompactRangeOptions all = new CompactRangeOptions()) {
      all.setBottommostLevelCompaction(CompactRangeOptions.BottommostLevelCompaction.kForce);
      for (RocksDB shard : shards.values()) {
        shard.compactRange(shard.getDefaultColumnFamily(), null, null, all);
        settle(shard);
      }
    }
  }

  /** Flushes a file of changes, and waits until no compaction is due. */
  public void commit(String file) throws Exception {
    for (RocksDB shard : put(file)) {
      shard.flush(flush);
      settle(shard);
    }
  }

  private static void settle(RocksDB shard) throws Exception {
    // A job that is running may make another due, and one that is due may start in between.
    for (int quiet = 0; quiet < 2; ) {
      if (shard.getLongProperty("rocksdb.background-errors") > 0) {
        throw new IOException("a flush or compaction has failed in " + shard.getName());
      }
      long jobs =
          shard.getLongProperty("rocksdb.num-running-flushes")
              + shard.getLongProperty("rocksdb.compaction-pending")
              + shard.getLongProperty("rocksdb.num-running-compactions");
      quiet = jobs > 0 ? 0 : quiet + 1;
      Thread.sleep(jobs > 0 ? 1 : 0);
    }
  }

  private Set<RocksDB> put(String file) throws IOException, RocksDBException {
    Set<RocksDB> touched = new HashSet<>();
    ByteArrayOutputStream value = new ByteArrayOutputStream();
    DataOutputStream fields = new DataOutputStream(value);
    try (Rows rows = new Rows(Files.newInputStream(Path.of(file)), columns)) {
      while (rows.next()) {
        byte[] key = keyOf(rows.values[0]);
        RocksDB shard = shardOf(key, partitioned ? (Long) rows.values[columns - 1] : 0);
        touched.add(shard);
        if (rows.op == 'D') {
          shard.delete(unlogged, key);
          continue;
        }
        value.reset();
        for (int i = 1; i < columns; i++) {
          Rows.write(fields, rows.values[i]);
        }
        shard.put(unlogged, key, value.toByteArray());
      }
    }
    return touched;
  }

  /** With its sign flipped, a number sorts by its bytes. */
  private byte[] keyOf(Object key) {
    textKeys = key instanceof byte[];
    return textKeys ? (byte[]) key : ByteBuffer.allocate(Long.BYTES).putLong((Long) key ^ Long.MIN_VALUE).array();
  }

  private RocksDB shardOf(byte[] key, long partition) throws RocksDBException {
    CRC32 hash = new CRC32();
    hash.update(key);
    String name = partition + "-" + hash.getValue() % buckets;
    if (!shards.containsKey(name)) {
      shards.put(name, RocksDB.open(options, folder.resolve(name).toString()));
    }
    return shards.get(name);
  }

  /** Gives what has been written since the load, and the present state, by the names of metrics. */
  public Map<String, Double> counts() {
    Map<String, Double> counts = new HashMap<>(written);
    for (RocksDB shard : shards.values()) {
      Set<Integer> levels = new HashSet<>();
      double level0 = 0;
      for (LiveFileMetaData file : shard.getLiveFilesMetaData()) {
        add(counts, "stored_live_bytes", file.size());
        add(counts, "data_files", 1);
        if (file.level() == 0) {
          level0++;
        } else {
          levels.add(file.level());
        }
      }
      counts.merge("l0_files", level0, Math::max);
      counts.merge("sorted_runs", level0 + levels.size(), Math::max);
    }
    return counts;
  }

  /** Writes all rows as inserts, and closes the databases. */
  public void export(String file) throws IOException, RocksDBException {
    Files.createDirectories(Path.of(file).getParent());
    try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(Path.of(file))))) {
      for (RocksDB shard : shards.values()) {
        try (shard;
            RocksIterator row = shard.newIterator()) {
          for (row.seekToFirst(); row.isValid(); row.next()) {
            out.writeByte('I');
            Rows.write(out, textKeys ? row.key() : (Object) (ByteBuffer.wrap(row.key()).getLong() ^ Long.MIN_VALUE));
            out.write(row.value());
          }
          row.status();
        }
      }
      shards.clear();
    }
  }
}
