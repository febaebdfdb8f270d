import static org.junit.Assert.assertTrue;

import org.junit.Test;

public class SumsTest {
  static int attempts = 0;

  @Test public void steady() {}

  @Test public void broken() { assertTrue(false); }

  @Test public void flaky() { assertTrue(attempts++ > 0); }
}
