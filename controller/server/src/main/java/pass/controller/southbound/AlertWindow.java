package pass.controller.southbound;

import java.util.ArrayList;
import java.util.List;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Fault;
import pass.controller.protocol.Frame;
import pass.controller.protocol.FrameDecoder;
import pass.controller.protocol.Limits;
import pass.controller.protocol.Message;

/** One agent's unanswered frames of alerts: admitted within the budget, and stored in order. */
final class AlertWindow implements FrameDecoder.Gate {
  private final Connection connection;
  private final AlertIntake intake;
  private final String device;
  private final String spool;
  private final Runnable resumeReading;
  private final List<Frame> waiting = new ArrayList<>();
  private int storing;

  /** Of the budget, for the frames that are not yet with the intake. */
  private int borrowed;

  private boolean granted;

  AlertWindow(
      Connection connection,
      AlertIntake intake,
      String device,
      String spool,
      Runnable resumeReading) {
    this.connection = connection;
    this.intake = intake;
    this.device = device;
    this.spool = spool;
    this.resumeReading = resumeReading;
  }

  @Override
  public boolean admits(Message message, int bytes) {
    if (message != Message.ALERTS || !connection.isOpen()) {
      return true;
    }
    Runnable later = () -> connection.runEvenIfClosed(() -> grant(bytes));
    if (!granted && !intake.budget().take(bytes, later)) {
      return false;
    }
    borrowed += granted ? 0 : bytes;
    granted = false;
    return true;
  }

  private void grant(int bytes) {
    if (connection.isOpen()) {
      borrowed += bytes;
      granted = true;
      resumeReading.run();
    } else {
      intake.budget().giveBack(bytes);
    }
  }

  void receive(Frame frame) {
    if (waiting.size() + storing == Limits.UNANSWERED_ALERT_FRAMES) {
      throw Fault.malformed(Message.ALERTS, "too many frames are unanswered");
    }
    waiting.add(frame);
    storeWaiting();
  }

  void close() {
    intake.budget().giveBack(borrowed);
    borrowed = 0;
  }

  private void storeWaiting() {
    if (storing > 0 || waiting.isEmpty()) {
      return;
    }
    int bytes = borrowed;
    var stored = intake.store(device, spool, List.copyOf(waiting));
    storing = waiting.size();
    waiting.clear();
    borrowed = 0;
    connection.after(
        stored.whenComplete((numbers, failure) -> intake.budget().giveBack(bytes)), this::answer);
  }

  private void answer(List<Long> numbers) {
    numbers.forEach(number -> connection.send(Message.STORED, new Bodies.Receipt(number)));
    storing = 0;
    storeWaiting();
  }
}
