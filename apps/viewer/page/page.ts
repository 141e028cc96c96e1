// Runs in the browser, for both `view` and `render --watch`.
import type { Message, PictureHeader, Status } from '../src/protocol.js';
import { Connection } from './connection.js';
import { byId } from './dom.js';
import { ImageLayer } from './image-layer.js';
import { clearPanel, showLog, showSilence, showStatus } from './panel.js';
import { ViewControls } from './view-controls.js';

/** The status comes several times a second. */
const MAX_SILENT_SECONDS = 3;

const image = new ImageLayer(byId('image'));
const owners = new ImageLayer(byId('owners'));
let controls: ViewControls | undefined;

const connection = new Connection({
  onOpen() {
    clearPanel();
    controls?.reconnected();
  },
  async onMessage(message: Message, body: Blob) {
    switch (message.kind) {
      case 'status':
        return takeStatus(message.status);
      case 'log':
        return showLog(message.entries);
      case 'picture':
        return showPicture(message, body);
      case 'owners':
        return void (await owners.show(body));
      case 'focus':
        return controls?.showFocus(message.distance);
      case 'file':
        return download(message.name, body);
    }
  },
});

setInterval(() => connection.silentSeconds > MAX_SILENT_SECONDS && showSilence(connection.silentSeconds), 500);

function takeStatus(status: Status): void {
  document.body.dataset.mode = status.job ? 'job' : 'view';
  showStatus(status);
  if (status.phase === 'finished') byId<HTMLInputElement>('show-owners').checked = false;
  if (status.job) return;
  controls ??= new ViewControls((request) => connection.send(request));
  controls.showStatus(status);
}

async function showPicture({ width, height, input }: PictureHeader, body: Blob): Promise<void> {
  if (!(await image.show(body))) return;
  byId('picture').hidden = false;
  byId('picture').style.setProperty('--aspect', String(width / height));
  if (input !== undefined) controls?.pictureShown(input);
}

function download(name: string, file: Blob): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
