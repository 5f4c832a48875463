package pass.controller.audit;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import pass.controller.access.Space;
import pass.controller.web.Page;
import pass.controller.web.Paging;

@RestController
@Tag(name = "Audit")
@RequestMapping({Space.TENANT_PATH, Space.OPERATOR_PATH})
final class AuditRoutes {
  private final Audit audit;

  AuditRoutes(Audit audit) {
    this.audit = audit;
  }

  @GetMapping("/audit")
  @Operation(summary = "List who changed what, newest first")
  Page<Audit.Entry> listAudit(Space space, Paging paging) {
    long before = paging.afterNumber(Long.MAX_VALUE);
    return paging.page(audit.before(space, before, paging.fetch()), Audit.Entry::id);
  }
}
