package pass.ctl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.resolver.Resolver;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A YAML or JSON file as a tree, with the place of each member. As for the agent, 010 is text. */
final class Document {
  private static final int MOST_MEBIBYTES = 16;
  private static final int MOST_VALUES = 1_000_000;
  private static final int MOST_DEPTH = 32;
  private static final Pattern LITERAL = Pattern.compile("true|false|0|-?[1-9][0-9]{0,17}");

  final ObjectNode root;
  private final String name;
  private final Map<String, Mark> places = new HashMap<>();
  private int values;

  Document(Terminal terminal, String file) {
    name = Terminal.nameOf(file);
    Node top = compose(terminal.readText(file, MOST_MEBIBYTES));
    if (!(top instanceof MappingNode)) {
      throw Failure.usage(name + ": expected a mapping, such as policies: []");
    }
    root = (ObjectNode) convert(top, "", 0);
  }

  /** The file, line and column of a pointer, or of the nearest thing around it, and the pointer. */
  String place(String pointer) {
    String known = pointer;
    while (!known.isEmpty() && !places.containsKey(known)) {
      known = known.substring(0, Math.max(0, known.lastIndexOf('/')));
    }
    return place(places.get(known)) + (pointer.isEmpty() ? "" : ": " + pointer);
  }

  Failure refusal(String pointer, String what) {
    return Failure.usage(place(pointer) + ": " + what);
  }

  private String place(Mark mark) {
    return mark == null ? name : name + ":" + (mark.getLine() + 1) + ":" + (mark.getColumn() + 1);
  }

  private Node compose(String text) {
    LoaderOptions options = new LoaderOptions();
    options.setCodePointLimit(MOST_MEBIBYTES << 20);
    options.setMaxAliasesForCollections(MOST_VALUES);
    // JSON may be indented with tabs, which YAML forbids.
    String source = Json.parse(text.getBytes(UTF_8)).isObject() ? text.replace('\t', ' ') : text;
    var reader = new StreamReader(source);
    try {
      return new Composer(new ParserImpl(reader, options), new Resolver(), options).getSingleNode();
    } catch (MarkedYAMLException e) {
      throw Failure.usage(place(e.getProblemMark()) + ": " + e.getProblem() + hint(text));
    } catch (YAMLException e) {
      throw Failure.usage(name + ": " + e.getMessage());
    } catch (RuntimeException e) {
      // SnakeYAML lets others out for a bad tag or escape.
      throw Failure.usage(
          place(reader.getMark()) + ": what comes just before this is not valid YAML");
    }
  }

  /** For slips that the parser reports far from their place, or that cannot be seen. */
  private static String hint(String text) {
    if (text.lines().anyMatch(line -> line.strip().startsWith("//"))) {
      return "; a comment starts with #, not //";
    }
    return text.contains("\u00a0") ? "; the file has a no-break space, which is no blank" : "";
  }

  private JsonNode convert(Node node, String pointer, int depth) {
    if (++values > MOST_VALUES || depth > MOST_DEPTH) {
      throw Failure.usage(
          "%s: with its aliases written out, this has over %d values or %d levels"
              .formatted(place(node.getStartMark()), MOST_VALUES, MOST_DEPTH));
    }
    if (node instanceof SequenceNode list) {
      ArrayNode array = Json.MAPPER.createArrayNode();
      for (Node item : list.getValue()) {
        String inner = pointer + "/" + array.size();
        places.put(inner, item.getStartMark());
        array.add(convert(item, inner, depth + 1));
      }
      return array;
    }
    return node instanceof MappingNode map
        ? object(map, pointer, depth)
        : scalar((ScalarNode) node);
  }

  private ObjectNode object(MappingNode map, String pointer, int depth) {
    ObjectNode object = Json.object();
    for (NodeTuple pair : map.getValue()) {
      if (!(pair.getKeyNode() instanceof ScalarNode key)) {
        throw refusal(pointer, "a key is a word");
      }
      String inner = Json.pointer(pointer, key.getValue());
      places.put(inner, key.getStartMark());
      if (object.replace(key.getValue(), convert(pair.getValueNode(), inner, depth + 1)) != null) {
        throw refusal(inner, "this key is there twice");
      }
    }
    JsonNode merged = Objects.requireNonNullElseGet(object.remove("<<"), Json::object);
    for (JsonNode source : merged.isArray() ? merged.values() : List.of(merged)) {
      if (!source.isObject()) {
        throw refusal(pointer + "/<<", "expected the alias of a mapping");
      }
      source.properties().forEach(pair -> object.putIfAbsent(pair.getKey(), pair.getValue()));
    }
    return object;
  }

  private static JsonNode scalar(ScalarNode node) {
    String text = node.getValue();
    if (node.isPlain() && (text.isEmpty() || text.equals("~") || text.equalsIgnoreCase("null"))) {
      return Json.MAPPER.nullNode();
    }
    boolean isLiteral = node.isPlain() && LITERAL.matcher(text).matches();
    return isLiteral ? Json.MAPPER.readTree(text) : Json.MAPPER.stringNode(text);
  }
}
