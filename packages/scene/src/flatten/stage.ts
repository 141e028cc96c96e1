// Puts a camera and lighting to one instant of a scene.
import { Vector3 } from 'three';
import type { CameraSetup, SceneCamera } from '../camera/camera-setup.js';
import { defaultViewpoint } from '../camera/framing.js';
import { orbitRadiansOf, placeCamera } from '../camera/place-camera.js';
import { isBlack } from '../color.js';
import type { FlatMaterial, LightPassage } from '../flat-material.js';
import type { FlatEnvironment, FlatLight, FlatSky, Model } from '../flat-scene.js';
import type { FlattenedScene } from '../flattened-scene.js';
import type { FlattenOptions, WarningListener } from '../options.js';
import { type Additions, chooseLighting, type LightingChoice } from './choose-lighting.js';
import { findEnclosures, withoutDomes } from './enclosures.js';
import { type Environments, standing, turned } from './environment.js';
import { isLightShutOut, SHUT_OUT, type Slabs } from './glass.js';
import type { Lights } from './lights.js';
import type { Surface } from './materials.js';
import { shapeOf } from './model-shape.js';
import { measureDepths } from './raycast.js';
import { withShadowFloor } from './shadow-floor.js';
import { studioSky } from './studio-sky.js';

export interface PosedModel extends Model {
  /** One for each material. */
  surfaces: readonly Pick<Surface, 'id' | 'isShader'>[];
}

/** One instant, which later changes to the scene's objects do not affect. */
export interface Snapshot extends Lights {
  model: PosedModel;
  cameras: SceneCamera[];
  /** From the scene's `userData`. */
  glass: { glassShowsLighting?: boolean; glassShadows?: FlattenOptions['glassShadows'] };
  decoded: Promise<[FlatMaterial[], Partial<FlatEnvironment>]>;
}

/** What is decided once for a whole sequence, so that a frame looks the same whichever frames were rendered with it. */
export interface Choices extends Pick<FlattenedScene, 'notices' | 'remedy'> {
  shape: CameraSetup['shape'];
  /** In place of the scene's own environment. */
  studio?: FlatSky;
  fillLight?: FlatLight;
  /** By each surface's id. */
  passages: ReadonlyMap<string, LightPassage>;
  medianDepth?: number;
}

/** The proportions of the view in which the lighting is judged, whatever the picture's. */
const SURVEY_ASPECT = 3 / 2;
const QUARTER_TURN = Math.PI / 2;
const NO_SKY: FlatSky = { color: [0, 0, 0] };

export class Stage {
  constructor(
    private readonly options: FlattenOptions,
    private readonly environments: Environments,
    private readonly slabs: Slabs,
    private readonly warn: WarningListener,
  ) {}

  /** `poses` are those that the automatic camera must leave room for. */
  async choose(snapshot: Snapshot, poses: readonly PosedModel[]): Promise<Choices> {
    const { model, lights, ambient, cameras } = snapshot;
    const { backfaces = 'auto', up = 'y', survey, cameraLight } = this.options;
    const [materials, skies] = await snapshot.decoded;
    const view = cameras[0]?.view;
    const eye = view && 'matrix' in view ? new Vector3().fromArray(view.matrix, 12) : undefined;
    const isShader = model.surfaces.map((surface) => surface.isShader);
    const { domes, bulbs } = findEnclosures({ ...model, materials, lights, isShader, eye, up });
    const idsOf = (indices: Iterable<number>): string[] => Array.from(indices, (index) => model.surfaces[index].id);
    const domeIds = new Set(idsOf(domes));
    const shape = shapeOf(poses.map((pose) => withoutDomes(pose, (index) => domeIds.has(pose.surfaces[index].id))));
    const setup = this.setupOf(snapshot, shape);
    const seen = { ...model, materials, cameraSetup: setup };
    const byDefault = { aspect: SURVEY_ASPECT, camera: eye ? 0 : 'auto' };

    const choicesWith = ({ studio, fillLight, opened }: Additions): Choices => {
      const lit = { ...byDefault, cameraLight: 1 };
      return {
        shape,
        studio: studio ? studioFor(setup) : undefined,
        fillLight: fillLight ? placeCamera(setup, lit, measureDepths(seen, lit)).light : undefined,
        passages: new Map<string, LightPassage>([
          ...idsOf(opened).map((id) => [id, 'from-behind'] as const),
          ...idsOf([...domes, ...bulbs]).map((id) => [id, 'both-ways'] as const),
        ]),
        notices: [],
      };
    };
    const { environment, environmentRotationDegrees, environmentStrength, shadowFloor, glassShadows } = this.options;
    const lighting = {
      environment,
      environmentRotationDegrees,
      environmentStrength,
      shadowFloor,
      glassShadows,
      backfaces,
      up,
    };
    const surveyed = new Stage(
      { ...lighting, ...byDefault, framing: this.options.framing },
      this.environments,
      this.slabs,
      () => {},
    );
    const hasOwnLight = lights.length + ambient.length > 0 || materials.some(({ emissive }) => !isBlack(emissive));
    const choice = await chooseLighting({
      hasEnvironment: skies.lighting !== undefined,
      hasLights: lights.length + ambient.length > 0,
      hasPlacedLights: ambient.length > 0 || lights.some(({ kind }) => kind !== 'directional'),
      hasEmitters: hasOwnLight,
      hasCamera: eye !== undefined,
      mayOpen: backfaces === 'auto',
      survey: survey && (async (additions) => survey(await surveyed.assemble(snapshot, choicesWith(additions), 0))),
    });
    const wanted = { ...choice, fillLight: choice.fillLight && !cameraLight };
    const medianDepth = cameraLight ? measureDepths(seen, this.options).median : undefined;
    return { ...choicesWith(wanted), medianDepth, remedy: choice.remedy, notices: this.announce(wanted, hasOwnLight) };
  }

  async assemble(snapshot: Snapshot, choices: Choices, turns: number): Promise<FlattenedScene> {
    const { options } = this;
    const { surfaces, ...model } = snapshot.model;
    const [decoded, skies] = await snapshot.decoded;
    const materials = decoded.map((material, index) =>
      this.withPassage(material, choices.passages.get(surfaces[index].id)),
    );
    if (model.instances.length === 0) this.warn('the scene has no visible triangles');
    const cameraSetup = this.setupOf(snapshot, choices.shape);
    const { middle } = measureDepths({ ...model, materials, cameraSetup }, { ...options, cameraLight: 0 });
    const placement = placeCamera(cameraSetup, options, { middle, median: choices.medianDepth }, turns);
    const lights = [...snapshot.lights, ...[choices.fillLight, placement.light].filter((light) => light !== undefined)];

    const chosen = { ...skies, lighting: choices.studio ?? skies.lighting ?? NO_SKY };
    const { lighting, background } = this.environments.complete(chosen, snapshot.ambient, options);
    const turn = (sky: FlatSky): FlatSky => turned(sky, orbitRadiansOf(turns), cameraSetup.up);
    const environment = {
      lighting: turn(lighting),
      background: background && turn(background),
      glassShowsLighting: snapshot.glass.glassShowsLighting,
    };
    const flat = this.slabs.mark(
      { ...model, materials, lights, environment, camera: placement.camera },
      options.glassShadows ?? snapshot.glass.glassShadows,
    );
    if (isLightShutOut(flat, snapshot.lights)) this.warn(SHUT_OUT);
    const hasCatcher = materials.some(({ shading }) => shading === 'shadow-catcher');
    if (hasCatcher && !options.shadowFloor) {
      this.warn('a ShadowMaterial is drawn matte grey; with --floor it shows only its shadows');
    }
    const whole = options.shadowFloor && !hasCatcher ? withShadowFloor(flat, cameraSetup) : flat;
    return { ...whole, cameraSetup, placement, notices: choices.notices, remedy: choices.remedy };
  }

  private setupOf({ cameras }: Snapshot, shape: CameraSetup['shape']): CameraSetup {
    return { cameras, shape, up: this.options.up ?? 'y', isTurntable: this.options.framing === 'turntable' };
  }

  private withPassage(material: FlatMaterial, chosen: LightPassage | undefined): FlatMaterial {
    const isSingleSided = !material.doubleSided && material.transmission === 0 && material.shading !== 'shadow-catcher';
    const lightPassage = chosen ?? (this.options.backfaces === 'open' && isSingleSided ? 'from-behind' : undefined);
    return lightPassage ? { ...material, lightPassage } : material;
  }

  /** Warns of what changes a scene's own lighting, and gives the notices of what is only to be expected. */
  private announce({ studio, fillLight, opened }: LightingChoice, hasOwnLight: boolean): string[] {
    const notices = [];
    if (fillLight)
      this.warn('no light reaches what the camera sees, so one is added at the camera; --env 0,0,0 turns that off');
    else if (studio && hasOwnLight) {
      this.warn("the scene's own light is too little to show it, so the studio sky does; --env 0,0,0 turns that off");
    } else if (studio)
      notices.push('The studio sky lights the model, which has no light of its own; --env chooses another.');
    if (opened.size > 0) {
      notices.push(
        'Light is let in through single-sided faces that the camera looks through; --backfaces solid stops that.',
      );
    }
    return notices;
  }
}

/** Turned so that its key light is on the side that is shown. */
function studioFor(setup: CameraSetup): FlatSky {
  const { x, z } = defaultViewpoint(setup);
  const quarterTurns = setup.cameras.length > 0 ? 0 : Math.round(Math.atan2(x, z) / QUARTER_TURN);
  return turned(standing({ color: [1, 1, 1], map: studioSky() }, setup.up), quarterTurns * QUARTER_TURN, setup.up);
}
