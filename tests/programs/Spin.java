/** Spins in a compiled method, below another. */
public class Spin {
    static int leaf(int value) {
        for (int turn = 0; turn < 50000; turn++) value = value * value + 7;
        return value;
    }

    static int middle(int value) {
        return leaf(value) ^ 1;
    }

    public static void main(String[] arguments) {
        for (int value = 3, round = 0; round < 5000000; round++) {
            value = middle(value);
            if (round == 12000) System.out.println("ready");
        }
    }
}
