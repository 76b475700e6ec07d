import { spawn } from "node:child_process";
import type { Settings } from "../../domain/settings.ts";
import { plainText } from "../cli/sanitize.ts";

type Env = Settings["env"];
export type Launch = { program: string; args: string[]; env?: Record<string, string> };

/** A launcher that is still alive after this long has become the browser. */
const SETTLE_MS = 3000;

export const hasDisplay = (env: Env): boolean => Boolean(env.DISPLAY ?? env.WAYLAND_DISPLAY);

export function browserLaunch(url: string, env: Env, platform = process.platform): Launch | undefined {
  if (env.BROWSER) return env.BROWSER === "none" ? undefined : { program: env.BROWSER, args: [url] };
  if (platform === "darwin") return { program: "open", args: [url] };
  if (platform === "win32" || env.WSL_DISTRO_NAME) {
    return { program: "rundll32.exe", args: ["url.dll,FileProtocolHandler", url] };
  }
  return hasDisplay(env) ? { program: "xdg-open", args: [url] } : undefined;
}

const APPLE_SCRIPT = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];

const POWERSHELL_SCRIPT = [
  "Add-Type -AssemblyName System.Windows.Forms, System.Drawing",
  "$icon = New-Object System.Windows.Forms.NotifyIcon",
  "$icon.Icon = [System.Drawing.SystemIcons]::Information",
  "$icon.Visible = $true",
  "$icon.ShowBalloonTip(8000, $env:NOTICE_TITLE, $env:NOTICE_TEXT, 'Info')",
  "Start-Sleep 8",
  "$icon.Dispose()",
].join("; ");

/** The text travels as arguments or variables, never inside a script. */
export function noticeLaunch(
  title: string,
  message: string,
  env: Env,
  platform = process.platform,
): Launch | undefined {
  const heading = `Workerwright: ${plainText(title).slice(0, 100)}`;
  const text = plainText(message).slice(0, 240) || " ";
  if (platform === "darwin") {
    return { program: "osascript", args: [...APPLE_SCRIPT.flatMap((line) => ["-e", line]), heading, text] };
  }
  if (platform === "win32") {
    const args = ["-NoProfile", "-NonInteractive", "-Command", POWERSHELL_SCRIPT];
    return { program: "powershell.exe", args, env: { NOTICE_TITLE: heading, NOTICE_TEXT: text } };
  }
  // Notification daemons read the body as markup.
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return hasDisplay(env) ? { program: "notify-send", args: ["--", heading, escaped] } : undefined;
}

const holdsNoKey = ([name]: [string, unknown]): boolean => !/KEY|TOKEN|SECRET|PASSWORD/i.test(name);

/** Starts a program of the desktop's, and says whether it took the job. Its output is dropped: stdout may be a protocol. */
export function launch(command: Launch | undefined, env: Env): Promise<boolean> {
  if (!command) return Promise.resolve(false);
  return new Promise((resolve) => {
    const child = spawn(command.program, command.args, {
      env: { ...Object.fromEntries(Object.entries(env).filter(holdsNoKey)), ...command.env },
      stdio: "ignore",
      // Ctrl-C here must not close the person's browser. On Windows it would open a console instead.
      detached: process.platform !== "win32",
      windowsHide: true,
    });
    const settle = (started: boolean): void => {
      clearTimeout(timer);
      child.unref();
      resolve(started);
    };
    const timer = setTimeout(settle, SETTLE_MS, true);
    child.once("error", () => settle(false));
    child.once("exit", (code) => settle(code === 0));
  });
}
