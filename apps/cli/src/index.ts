import { type Command, CommanderError } from 'commander';
import { nameFlags } from './flags/name-flags.js';
import { createProgram } from './program.js';
import { Interrupted } from './terminal/interruption.js';
import { surviveBrokenStreams, tell } from './terminal/output.js';

const EXIT_FAILURE = 1;
const EXIT_BAD_INPUT = 2;

/** Runs the command line and gives its exit status. */
export async function main(args: readonly string[]): Promise<number> {
  surviveBrokenStreams();
  const program = await createProgram(args);
  try {
    await program.parseAsync(args, { from: 'user' });
    return Number(process.exitCode ?? 0);
  } catch (error) {
    return report(error, program);
  }
}

function report(error: unknown, program: Command): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_BAD_INPUT;
  if (error instanceof Interrupted) {
    tell(error.message);
    return error.exitCode;
  }
  const { badInput, code, stack } = error as NodeJS.ErrnoException & { badInput?: boolean };
  // A coded error explains itself. Anything else is our bug, and its stack belongs in the report.
  const explained = badInput || (code !== undefined && code !== 'ERR_ASSERTION');
  tell(`error: ${explained ? nameFlags(error as Error, program) : (stack ?? error)}`);
  return badInput ? EXIT_BAD_INPUT : EXIT_FAILURE;
}
