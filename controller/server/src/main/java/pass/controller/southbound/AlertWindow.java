package pass.controller.southbound;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import pass.controller.protocol.Bodies;
import pass.controller.protocol.Fault;
import pass.controller.protocol.FrameDecoder;
import pass.controller.protocol.Limits;
import pass.controller.protocol.Message;
import pass.controller.protocol.SealedFrame;

/**
 * One agent's unanswered frames of alerts, which are stored in order. Each has its size on loan
 * from the intake's budget, from the moment that it is admitted.
 */
final class AlertWindow implements FrameDecoder.Gate {
  /** Frames go to the store together while they are this small. */
  private static final int SMALL_BYTES = 8 << 10;

  private final Connection connection;
  private final AlertIntake intake;
  private final String device;
  private final String spool;
  private final Runnable resumeReading;
  private final Queue<SealedFrame> waiting = new ArrayDeque<>();
  private int storing;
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
  public boolean admits(int bytes) {
    if (granted) {
      granted = false;
      return true;
    }
    return intake.budget().take(bytes, () -> connection.runEvenIfClosed(() -> grant(bytes)));
  }

  private void grant(int bytes) {
    if (connection.isOpen()) {
      granted = true;
      resumeReading.run();
    } else {
      intake.budget().giveBack(bytes);
    }
  }

  void receive(SealedFrame frame) {
    waiting.add(frame);
    if (!connection.isOpen()) {
      close();
    } else if (waiting.size() + storing > Limits.UNANSWERED_ALERT_FRAMES) {
      throw Fault.malformed(Message.ALERTS, "too many frames are unanswered");
    } else {
      storeWaiting();
    }
  }

  /** The agent will send the waiting ones again. */
  void close() {
    intake.budget().giveBack(waiting.stream().mapToInt(SealedFrame::size).sum());
    waiting.clear();
  }

  private void storeWaiting() {
    if (storing > 0 || waiting.isEmpty()) {
      return;
    }
    List<SealedFrame> frames = new ArrayList<>(List.of(waiting.remove()));
    while (!waiting.isEmpty() && waiting.element().size() < SMALL_BYTES) {
      frames.add(waiting.remove());
    }
    storing = frames.size();
    int bytes = frames.stream().mapToInt(SealedFrame::size).sum();
    connection.after(
        intake
            .store(device, spool, frames)
            .whenComplete((numbers, failure) -> intake.budget().giveBack(bytes)),
        this::answer);
  }

  private void answer(List<Long> numbers) {
    numbers.forEach(number -> connection.send(Message.STORED, new Bodies.Receipt(number)));
    storing = 0;
    storeWaiting();
  }
}
