import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.flink.sink.Committer;
import org.apache.paimon.flink.sink.listener.CommitListener;
import org.apache.paimon.flink.sink.listener.CommitListenerFactory;
import org.apache.paimon.fs.Path;
import org.apache.paimon.manifest.ManifestCommittable;
import org.apache.paimon.table.FileStoreTable;

/**
 * Writes a checkpoint's number to the file in the option wabench.signal once it is committed. The
 * table cannot tell that, since a commit makes one snapshot or two.
 */
public final class PaimonSignal implements CommitListenerFactory {
  @Override
  public String identifier() {
    return "wabench";
  }

  @Override
  public Optional<CommitListener> create(Committer.Context context, FileStoreTable table) {
    Path signal = new Path(table.options().get("wabench.signal"));
    return Optional.of(
        new CommitListener() {
          @Override
          public void notifyCommittable(List<ManifestCommittable> committed) {
            try {
              for (ManifestCommittable commit : committed) {
                table.fileIO().overwriteFileUtf8(signal, Long.toString(commit.identifier()));
              }
            } catch (IOException e) {
              throw new UncheckedIOException(e);
            }
          }

          @Override
          public void snapshotState() {}

          @Override
          public void close() {}
        });
  }
}
