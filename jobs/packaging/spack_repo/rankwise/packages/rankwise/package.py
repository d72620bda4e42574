from pathlib import Path

from spack.package import conflicts, depends_on, requires, resource, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Rankwise(CMakePackage, CudaPackage):
    """Exact shortest paths, percentiles, groups, neighbours and trees on GPUs or CPUs, over MPI."""

    git = Path(__file__).resolve().parents[6].as_uri()  # The checkout that holds this recipe.

    version("main", branch="main")

    requires("platform=linux")
    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("mpi")
    depends_on("hdf5@1.10.7: +mpi +hl")
    depends_on("netcdf-c@4.6: +mpi")
    depends_on("boost@1.74: +program_options +iostreams")
    depends_on("fmt@8:")
    depends_on("highway@1:")
    depends_on("nlohmann-json@3.10:")
    depends_on("arrow@21: +parquet +ipc +snappy +zstd +lz4 +zlib +brotli")
    depends_on("abseil-cpp")
    depends_on("iconv")
    depends_on("libdeflate")
    depends_on("c-blosc@1.16:")
    depends_on("zstd")
    depends_on("pugixml@1.11:")
    depends_on("xxhash@0.8:")
    depends_on("zlib-api")
    depends_on("cuda@12:", when="+cuda")
    depends_on("nccl@2.13:", when="+cuda")
    resource(name="protozero", git="https://github.com/mapbox/protozero.git", tag="v1.7.1")

    for gpu in CudaPackage.cuda_arch_values:
        depends_on(f"nccl cuda_arch={gpu}", when=f"+cuda cuda_arch={gpu}")
        if int(gpu.rstrip("af")) < 75:
            conflicts(f"cuda_arch={gpu}", when="+cuda", msg="GPUs from sm_75 up are supported")

    def cmake_args(self) -> list[str]:
        arguments = [self.define_from_variant("RANKWISE_CUDA", "cuda")]
        arguments.append(self.define("PROTOZERO_INCLUDE_DIR", f"{self.stage.source_path}/protozero/include"))
        if self.spec.satisfies("+cuda"):
            arguments.append(self.define("NCCL_ROOT", self.spec["nccl"].prefix))
            gpus = [f"{gpu}-real" for gpu in self.spec.variants["cuda_arch"].value if gpu != "none"]
            if gpus:
                arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", gpus))
            arguments.append(self.define("RANKWISE_COMMON_GPUS", not gpus))
        return arguments
