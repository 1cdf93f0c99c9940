import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.IOException;
import java.io.InputStream;

/** Reads a file of changes, in the format of rowfile.go. A value is null, a Long or a byte[]. */
final class Rows implements Closeable {
  private static final int NULL = 0;
  private static final int NUMBER = 1;
  private static final int TEXT = 2;

  private final DataInputStream in;

  /** The current change: 'I', 'U' or 'D'. */
  int op;

  /** Its row, key first. */
  final Object[] values;

  Rows(InputStream file, int columns) {
    in = new DataInputStream(new BufferedInputStream(file, 1 << 16));
    values = new Object[columns];
  }

  /** Moves to the next change, and says whether there is one. */
  boolean next() throws IOException {
    op = in.read();
    for (int i = 0; op >= 0 && i < values.length; i++) {
      values[i] = read(in);
    }
    return op >= 0;
  }

  private static Object read(DataInput in) throws IOException {
    int tag = in.readByte();
    if (tag != TEXT) {
      return tag == NUMBER ? in.readLong() : null;
    }
    byte[] text = new byte[in.readInt()];
    in.readFully(text);
    return text;
  }

  static void write(DataOutput out, Object value) throws IOException {
    if (value instanceof Long number) {
      out.writeByte(NUMBER);
      out.writeLong(number);
    } else if (value instanceof byte[] text) {
      out.writeByte(TEXT);
      out.writeInt(text.length);
      out.write(text);
    } else {
      out.writeByte(NULL);
    }
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
