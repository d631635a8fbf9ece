// Spin MILLISECONDS: computes in leaf, below middle and main, for so long or until the file `stop` exists.
public class Spin {
	static long leaf(long x) {
		for (int i = 0; i < 100000; i++)
			x = x * 31 + i;
		return x;
	}

	static long middle(long x) {
		for (int i = 0; i < 20; i++)
			x = leaf(x) + 1;
		return x;
	}

	public static void main(String[] words) {
		long x = middle(0), end = System.currentTimeMillis() + Long.parseLong(words[0]);
		java.io.File stop = new java.io.File("stop");

		System.out.println(ProcessHandle.current().pid());
		while (System.currentTimeMillis() < end && !stop.exists())
			x = middle(x);
		System.exit(x == 42 ? 1 : 0);
	}
}
