import java.io.IOException;
import java.io.PrintWriter;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.gzip.GzipHandler;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** A Jetty server on loopback, for the benchmark. It prints its port, and then "ready". */
public class Service extends HttpServlet {
    static final Pattern CODE = Pattern.compile("([A-Z]+)-(\\d+)");

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        Map<String, Long> stock = IntStream.range(0, 40)
            .mapToObj(i -> String.format("SKU-%d", i * 7919 % 23))
            .filter(code -> CODE.matcher(code).matches())
            .collect(Collectors.groupingBy(code -> code, TreeMap::new, Collectors.counting()));
        response.setContentType("text/plain");
        PrintWriter out = response.getWriter();
        stock.forEach((code, count) -> out.println(code + " " + count));
    }

    public static void main(String[] args) throws Exception {
        Server server = new Server();
        ServerConnector connector = new ServerConnector(server);
        connector.setHost("127.0.0.1");
        server.addConnector(connector);
        ServletContextHandler context = new ServletContextHandler(ServletContextHandler.SESSIONS);
        context.addServlet(new ServletHolder(new Service()), "/*");
        GzipHandler gzip = new GzipHandler();
        gzip.setHandler(context);
        server.setHandler(gzip);
        server.start();
        System.out.println(connector.getLocalPort() + "\nready");
    }
}
