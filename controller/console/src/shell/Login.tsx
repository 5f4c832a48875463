import { useEffect } from "preact/hooks";
import { call, token } from "../api/client";
import { useTask } from "../api/hooks";
import { Field, onSubmit, Submit } from "../ui/forms";
import { Failure } from "../ui/states";

async function signIn(secret: string): Promise<void> {
  if (!/^[!-~]+$/.test(secret)) throw new Error("A token is one word of ASCII characters.");
  await call("GET", "/me", { token: secret });
  token.set(secret);
}

export function Login() {
  const task = useTask();
  useEffect(() => {
    document.title = "Sign in · PASS";
    document.querySelector("input")?.focus();
  }, []);
  return (
    <main class="login">
      <form
        class="card stack"
        onSubmit={onSubmit((form) => task.run(() => signIn(form.text("token"))))}
      >
        <img src="icon.svg" alt="" width="40" height="40" />
        <h1>Sign in to PASS</h1>
        <Field label="Token" name="token" type="password" required />
        <Failure error={task.error} />
        <Submit busy={task.busy}>Sign in</Submit>
        <p class="muted">
          Use an API token or an OIDC access token. The operator's first is in{" "}
          <code>operator.token</code>, in the controller's data folder. This tab keeps it until you
          sign out.
        </p>
      </form>
    </main>
  );
}
