package dpflow;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileLock;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.util.Properties;
import java.util.logging.Logger;

/**
 * The JDBC driver of the catalog of tables. Derby admits one process at a
 * time and fails the others, so loading this class waits for the job's turn,
 * which lasts until it exits. A job that uses no table never loads it.
 */
public class Catalog implements Driver {
  private static final String URL = "jdbc:derby:catalog";
  private static final FileLock TURN = takeTurn();

  private static FileLock takeTurn() {
    File home = new File(System.getenv("DPFLOW_LOCAL_TABLES"));
    try {
      RandomAccessFile file = new RandomAccessFile(new File(home, "lock"), "rw");
      FileLock turn = file.getChannel().tryLock();
      if (turn == null) {
        System.err.println("dpflow: waiting for another step that uses tables");
        turn = file.getChannel().lock();
      }
      System.setProperty("derby.system.home", home.getPath());
      // Derby refuses what is left of a database whose creation was cut short.
      if (!new File(home, "catalog/service.properties").exists()) {
        DataFolder.deleteTree(new File(home, "catalog"));
      }
      return turn;
    } catch (IOException cause) {
      throw new IllegalStateException("the catalog of tables in " + home + " cannot be locked", cause);
    }
  }

  public Connection connect(String url, Properties info) throws SQLException {
    return DriverManager.getConnection(url, info);
  }

  public boolean acceptsURL(String url) {
    return url.startsWith(URL);
  }

  public DriverPropertyInfo[] getPropertyInfo(String url, Properties info) {
    return new DriverPropertyInfo[0];
  }

  public int getMajorVersion() {
    return 1;
  }

  public int getMinorVersion() {
    return 0;
  }

  public boolean jdbcCompliant() {
    return false;
  }

  public Logger getParentLogger() {
    return Logger.getGlobal();
  }
}
