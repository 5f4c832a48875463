package pass.controller.web;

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
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** YAML as JSON, with aliases written out. As for the agent, 010, 1.10 and 22:22 stay as typed. */
final class YamlReader {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final Pattern INTEGER = Pattern.compile("0|-?[1-9][0-9]{0,17}");

  private long bytesLeft = Bodies.MOST_BYTES;

  private YamlReader() {}

  static JsonNode parse(String text) {
    Node root = compose(text);
    return root == null ? NODES.nullNode() : new YamlReader().convert(root, 0);
  }

  private static Node compose(String text) {
    LoaderOptions options = new LoaderOptions();
    options.setMaxAliasesForCollections(Integer.MAX_VALUE); // Their size is limited instead.
    var reader = new StreamReader(text);
    try {
      return new Composer(new ParserImpl(reader, options), new Resolver(), options).getSingleNode();
    } catch (MarkedYAMLException e) {
      throw refusal(e.getProblemMark(), e.getProblem());
    } catch (YAMLException e) {
      throw Problem.badRequest(e.getMessage());
    } catch (RuntimeException e) {
      // SnakeYAML lets others out for a bad tag or escape.
      throw refusal(reader.getMark(), "what comes just before this is not valid YAML");
    }
  }

  private JsonNode convert(Node node, int depth) {
    bytesLeft -= node instanceof ScalarNode scalar ? scalar.getValue().length() + 1 : 2;
    if (bytesLeft < 0) {
      throw refusal(node.getStartMark(), "with its aliases written out, the body is too large");
    }
    if (depth > Json.MOST_DEPTH) {
      throw refusal(node.getStartMark(), "this is nested over " + Json.MOST_DEPTH + " deep");
    }
    if (node instanceof SequenceNode list) {
      ArrayNode array = Json.array();
      list.getValue().forEach(item -> array.add(convert(item, depth + 1)));
      return array;
    }
    return node instanceof MappingNode map ? object(map, depth) : scalar((ScalarNode) node);
  }

  private ObjectNode object(MappingNode map, int depth) {
    ObjectNode object = Json.object();
    for (NodeTuple pair : map.getValue()) {
      Mark place = pair.getKeyNode().getStartMark();
      if (!(pair.getKeyNode() instanceof ScalarNode key)) {
        throw refusal(place, "a key is a word");
      }
      bytesLeft -= key.getValue().length();
      if (object.replace(key.getValue(), convert(pair.getValueNode(), depth + 1)) != null) {
        throw refusal(place, "the key \"%s\" is there twice".formatted(key.getValue()));
      }
    }
    JsonNode merged = object.remove("<<");
    if (merged != null) {
      for (JsonNode source : merged.isArray() ? merged : Json.array().add(merged)) {
        if (!source.isObject()) {
          throw refusal(map.getStartMark(), "\"<<\" takes the alias of a mapping");
        }
        source.properties().forEach(pair -> object.putIfAbsent(pair.getKey(), pair.getValue()));
      }
    }
    return object;
  }

  private static JsonNode scalar(ScalarNode node) {
    String text = node.getValue();
    if (!node.isPlain()) {
      return NODES.stringNode(text);
    } else if (text.isEmpty() || text.equals("~") || text.equalsIgnoreCase("null")) {
      return NODES.nullNode();
    } else if (text.equals("true") || text.equals("false") || INTEGER.matcher(text).matches()) {
      return Json.parse(text);
    }
    return NODES.stringNode(text);
  }

  private static Problem refusal(Mark place, String what) {
    return Problem.badRequest(
        "line %d, column %d: %s".formatted(place.getLine() + 1, place.getColumn() + 1, what));
  }
}
