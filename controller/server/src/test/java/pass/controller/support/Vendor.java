package pass.controller.support;

public enum Vendor {
  SQLITE,
  POSTGRES
}
