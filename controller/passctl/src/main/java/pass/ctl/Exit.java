package pass.ctl;

/** The exit statuses. As for diff(1), 1 is never trouble. */
enum Exit {
  DONE(0),
  DIFFERENT(1),
  USAGE(2),
  REFUSED(3),
  NOT_FOUND(4),
  NOT_ALLOWED(5),
  STALE(6),
  NOT_LIVE(7),
  UNAVAILABLE(8);

  final int status;

  Exit(int status) {
    this.status = status;
  }

  static Exit ofHttp(int status) {
    return switch (status) {
      case 401, 403 -> NOT_ALLOWED;
      case 404 -> NOT_FOUND;
      case 412 -> STALE;
      case 408, 429 -> UNAVAILABLE;
      default -> status / 100 == 4 ? REFUSED : UNAVAILABLE;
    };
  }
}
