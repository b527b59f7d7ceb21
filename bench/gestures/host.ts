import { startMachine } from "../../test/hosts/machine.ts";
import type { Setting } from "./sizes.ts";

const SERVER = `ExecStart=${process.execPath} -e "http.createServer((_, out) => out.end()).listen(8080, '127.0.0.1')"`;

/** A real systemd, sudo and sshd, with ten files and fifty lines of log to a pod. A large fleet is it under ten names. */
export async function startHosts({ size: { pods }, defer }: Setting): Promise<{ name: string }[]> {
  const machine = await startMachine({ shop: SERVER }, ["shop"]);
  defer(machine.stop);
  machine.asRoot(`
    ip netns add blue
    for folder in $(seq ${pods / 100}); do
      mkdir -p /var/log/shop/$folder && cd /var/log/shop/$folder && seq 1000 | xargs touch
    done
    seq -f 'ERROR order %.0f was not paid: upstream timed out after 3000 ms' ${50 * pods} >/var/log/shop/app.log`);
  return Array.from({ length: Math.ceil(pods / 1000) }, (_, index) => ({ ...machine.entry, name: `web-${index}` }));
}
