package dpflow;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.hadoop.fs.InvalidPathException;
import org.apache.hadoop.fs.Path;

/** DataFolder for Hadoop's second file API, which streaming checkpoints use. */
public class DataFolderContext extends DelegateToFileSystem {
  public DataFolderContext(URI uri, Configuration conf) throws IOException, URISyntaxException {
    // The superclass would refuse a bucket with an underscore as a host name.
    super(URI.create("gs://unset"), new DataFolder(), conf, "gs", false);
    fsImpl.initialize(uri, conf);
  }

  public URI getUri() {
    return fsImpl.getUri();
  }

  public void checkPath(Path path) {
    try {
      fsImpl.makeQualified(path);
    } catch (IllegalArgumentException wrongBucket) {
      throw new InvalidPathException(wrongBucket.getMessage());
    }
  }
}
