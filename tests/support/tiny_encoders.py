"""Tiny checkpoints in each library's real format."""

import json
import string

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from tests.support.colours import COLOURS, ITALIAN, NOUNS

WORDS = ["<pad>", "<unk>", "<s>", "</s>", *COLOURS, *ITALIAN.values(), *NOUNS, "Red", *string.ascii_lowercase]
LAYERS = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
TEXT = LAYERS | {"vocab_size": len(WORDS), "max_position_embeddings": 12, "pad_token_id": 0}
VISION = LAYERS | {"image_size": 16, "patch_size": 8}
SIZE = {"height": 16, "width": 16}


def save_tokenizer(folder, extra=()):
    """It keeps case, as SigLIP 2's does."""
    core = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, unk_token="<unk>"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    core.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 2), ("</s>", 3)])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core,
        pad_token="<pad>",
        unk_token="<unk>",
        bos_token="<s>",
        eos_token="</s>",
        model_max_length=12,
    )
    tokenizer.add_tokens(list(extra))
    tokenizer.save_pretrained(folder)


def dual(folder, kind, seed=0):
    torch.manual_seed(seed)
    text = TEXT | {"bos_token_id": 2, "eos_token_id": 3}
    if kind == "clip":
        model = transformers.CLIPModel(
            transformers.CLIPConfig(text_config=text, vision_config=VISION, projection_dim=24)
        )
        processor = transformers.CLIPImageProcessor(size={"shortest_edge": 16}, crop_size=SIZE)
    elif kind == "siglip":
        model = transformers.SiglipModel(transformers.SiglipConfig(text_config=text, vision_config=VISION))
        processor = transformers.SiglipImageProcessor(size=SIZE)
    else:
        vision = LAYERS | {"patch_size": 8, "num_patches": 16}
        model = transformers.Siglip2Model(transformers.Siglip2Config(text_config=text, vision_config=vision))
        processor = transformers.Siglip2ImageProcessor(patch_size=8, max_num_patches=16)
    model.logit_scale.data.fill_(2.66)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    save_tokenizer(folder)
    return folder


def bert(folder):
    torch.manual_seed(1)
    transformers.BertModel(transformers.BertConfig(**TEXT)).save_pretrained(folder)
    save_tokenizer(folder)
    return folder


def sentence_encoder(folder):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(str(bert(folder)), device="cpu").save(str(folder), create_model_card=False)
    return folder


def vit(folder):
    torch.manual_seed(2)
    transformers.ViTModel(transformers.ViTConfig(**VISION)).save_pretrained(folder)
    transformers.ViTImageProcessor(size=SIZE).save_pretrained(folder)
    return folder


def resnet(folder):
    torch.manual_seed(4)
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1])
    transformers.ResNetForImageClassification(config).save_pretrained(folder)
    transformers.ConvNextImageProcessor(size={"shortest_edge": 16}).save_pretrained(folder)
    return folder


def diffusion(folder):
    import diffusers

    torch.manual_seed(5)
    save_tokenizer(folder / "tokenizer")
    blocks = {"block_out_channels": (8,), "norm_num_groups": 4}
    diffusers.StableDiffusionPipeline(
        diffusers.AutoencoderKL(**blocks),
        transformers.CLIPTextModel(transformers.CLIPTextConfig(**TEXT, bos_token_id=2, eos_token_id=3)),
        transformers.AutoTokenizer.from_pretrained(folder / "tokenizer"),
        diffusers.UNet2DConditionModel(
            16, down_block_types=("DownBlock2D",), up_block_types=("UpBlock2D",), cross_attention_dim=32, **blocks
        ),
        diffusers.DDIMScheduler(steps_offset=1, clip_sample=False),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    ).save_pretrained(folder)
    return folder


def open_clip_folder(folder, text_config=None):
    import open_clip
    from safetensors.torch import save_file

    torch.manual_seed(3)
    config = {
        "embed_dim": 24,
        "vision_cfg": {
            "image_size": 16,
            "patch_size": 8,
            "layers": 1,
            "width": 32,
            "head_width": 16,
            "patch_dropout": 0.5,
        },
        "text_cfg": text_config or {"context_length": 12, "width": 16, "heads": 2, "layers": 1},
    }
    folder.mkdir(exist_ok=True)
    preprocess = {"mean": [0.4, 0.5, 0.6], "std": [0.2, 0.2, 0.2]}
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config, "preprocess_cfg": preprocess}))
    model = open_clip.create_model(f"local-dir:{folder}", pretrained_text=False)
    save_file({k: v.clone() for k, v in model.state_dict().items()}, folder / "open_clip_model.safetensors")
    return folder


def drop_weight(folder, part):
    from safetensors.torch import load_file, save_file

    path = next(folder.glob("*model.safetensors"))
    weights = {name: tensor.clone() for name, tensor in load_file(path).items()}
    del weights[next(name for name in weights if part in name)]
    save_file(weights, path, metadata={"format": "pt"})
