package pass.controller;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class ModulesTest {
  /** A package may use only those on earlier lines. */
  private static final String LAYERS =
      """
      settings web threads simulation traffic console
      store programs protocol
      desired tenants backup
      access authority
      audit oidc openapi alerts
      tokens policies devices
      tenancy blocks rulesets counters
      southbound whatif planning
      """;

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("pass.controller");

  @Test
  void aPackageUsesOnlyThoseBelowIt() {
    Map<String, Integer> layers = new HashMap<>();
    List<String> lines = LAYERS.lines().toList();
    for (String line : lines) {
      Arrays.stream(line.split(" "))
          .forEach(name -> layers.put("pass.controller." + name, lines.indexOf(line)));
    }
    layers.put("pass.controller", lines.size());
    Set<String> crossings = new TreeSet<>();
    for (var type : CLASSES) {
      String from = type.getPackageName();
      assertThat(layers).containsKey(from);
      for (var dependency : type.getDirectDependenciesFromSelf()) {
        String to = dependency.getTargetClass().getPackageName();
        if (!to.equals(from) && layers.getOrDefault(to, -1) >= layers.get(from)) {
          crossings.add(type.getName() + " uses " + to);
        }
      }
    }
    assertThat(crossings).isEmpty();
  }

  @Test
  void onlyProgramsStartsProcesses() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..programs")
        .should()
        .dependOnClassesThat()
        .areAssignableTo(ProcessBuilder.class)
        .check(CLASSES);
  }
}
