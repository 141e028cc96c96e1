// Slurm's variables are inherited: by whatever is typed in `srun --pty bash`, and from there by steps and batch jobs.
// So whether this process is one of a step's tasks is read from the task's own process.
import { readFileSync } from 'node:fs';
import { isatty } from 'node:tty';

interface Process {
  parent: string;
  hasTerminal: boolean;
  args: string[];
}

/** Whether the step that the environment names runs this same command in its other tasks. */
export function isTaskOfStep(env: Readonly<Record<string, string | undefined>>): boolean {
  const task = readProcess(env.SLURM_TASK_PID);
  // A step's daemon shows its job and step in its title. A batch script that was submitted from a step has another.
  const step = /^slurmstepd: \[([\w.]+)/.exec(readProcess(task?.parent)?.args[0] ?? '')?.[1];
  if (step !== undefined && step !== `${env.SLURM_JOB_ID}.${env.SLURM_STEP_ID}`) return false;
  if (env.SLURM_PTY_PORT === undefined) return true;
  // Only `--pty` gives a task a terminal. If that task is a shell that waits for commands, the others are idle.
  return task ? !(task.hasTerminal && isInteractiveShell(task)) : !isatty(0);
}

function isInteractiveShell({ args: [program, ...args] }: Process): boolean {
  return /(sh|tmux|screen)$/.test(program) && args.every((arg) => arg.startsWith('-') && !/^-\w*c/.test(arg));
}

function readProcess(pid: string | undefined): Process | undefined {
  try {
    const stat = readFileSync(`/proc/${Number(pid)}/stat`, 'utf8');
    // The fields after the name, which may itself hold spaces and brackets.
    const [, parent, , , terminal] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const args = readFileSync(`/proc/${Number(pid)}/cmdline`, 'utf8')
      .split('\0')
      .filter(Boolean);
    return { parent, hasTerminal: terminal !== '0', args };
  } catch {
    return undefined;
  }
}
