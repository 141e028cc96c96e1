import { createRequire } from 'node:module';
import { Command } from 'commander';
import { tell } from './terminal/output.js';

/** Each command is loaded only when it is named, so that none pays for another's imports. */
const COMMANDS: Record<string, () => Promise<Command>> = {
  render: async () => (await import('./commands/render.js')).renderCommand(),
  view: async () => (await import('./commands/view.js')).viewCommand(),
  worker: async () => (await import('./commands/worker.js')).workerCommand(),
  sweep: async () => (await import('./commands/sweep.js')).sweepCommand(),
  bench: async () => (await import('./commands/bench.js')).benchCommand(),
  fabric: async () => (await import('./commands/fabric.js')).fabricCommand(),
  info: async () => (await import('./commands/info.js')).infoCommand(),
  doctor: async () => (await import('./commands/doctor.js')).doctorCommand(),
};

/** Usage errors quote what was typed. */
const OUTPUT = { outputError: (message: string): void => tell(message.trimEnd()) };

export async function createProgram(args: readonly string[]): Promise<Command> {
  const { version } = createRequire(import.meta.url)('../package.json') as { version: string };
  const program = new Command('rayfabric')
    .description('Path-trace a glTF or three.js scene across many nodes.')
    .version(version)
    .exitOverride()
    .configureOutput(OUTPUT)
    .addHelpText('after', '\nExample:\n  rayfabric render model.glb -o model.png');
  const loaders = Object.hasOwn(COMMANDS, args[0]) ? [COMMANDS[args[0]]] : Object.values(COMMANDS);
  for (const load of loaders) program.addCommand((await load()).exitOverride().configureOutput(OUTPUT));
  return program;
}
